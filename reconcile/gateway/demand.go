package gateway

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/mcp"
)

// The fixed tools. None holds the separator, so no server's tool has such a name.
const (
	requestTool = "request_mcp_tools"
	releaseTool = "release_mcp_tools"
	callTool    = "call_mcp_tool"
)

// Every byte of these is in each prompt.
const (
	selectionSchema = `{"type":"object","properties":{"server":{"type":"string"},"tools":{"type":"array","items":{"type":"string"}}}}`
	callSchema      = `{"type":"object","properties":{"name":{"type":"string"},"arguments":{"type":"object","additionalProperties":true}},"required":["name"]}`
	requestText     = "Get tool definitions, by server or by full name (SERVER__TOOL). Servers and tools:"
	releaseText     = "Unload requested tools."
	callText        = "Call a tool by full name, even if unlisted."
)

func fixedTool(name, description, schema string) json.RawMessage {
	return fmt.Appendf(nil, `{"name":%q,"description":%s,"inputSchema":%s}`, name, mcp.Quote(description), schema)
}

// listTools gives the definitions that the session is to see, after the fixed
// tools, which name the rest.
func (c *call) listTools() (listed []json.RawMessage) {
	var directory strings.Builder
	for _, u := range c.g.all() {
		p := u.policy.Load()
		if p == nil {
			continue
		}
		unknown, tools := u.list(toolKind) == nil, u.tools()
		fmt.Fprintf(&directory, "\n%s:", strings.TrimSuffix(u.prefix, separator))
		for _, e := range tools {
			if p.Preload || !c.g.merges() || !c.modern && c.session.holds(e.shown) {
				listed = append(listed, e.renamed())
			}
			if !p.Preload {
				directory.WriteString(" " + e.shown[len(u.prefix):])
			}
		}
		if unknown {
			directory.WriteString(" (request the server to see)")
		} else if p.Preload {
			directory.WriteString(" (all listed)")
		}
	}
	if !c.g.merges() {
		return listed
	}
	return append([]json.RawMessage{
		fixedTool(requestTool, requestText+directory.String(), selectionSchema),
		fixedTool(releaseTool, releaseText, selectionSchema),
		fixedTool(callTool, callText, callSchema),
	}, listed...)
}

func (s *Session) holds(tool string) bool {
	s.g.mu.Lock()
	defer s.g.mu.Unlock()
	return s.loaded[tool]
}

// load adds tools to a legacy app's list, or takes them out. The modern era
// forbids a list that depends on earlier requests.
func (c *call) load(add bool, tools ...string) {
	if c.modern {
		return
	}
	s, changed := c.session, false
	c.g.mu.Lock()
	for _, tool := range tools {
		u := c.g.owner(tool)
		if s.loaded[tool] == add || add && (u == nil || u.preloads()) {
			continue
		}
		if changed, s.loaded[tool] = true, true; !add {
			delete(s.loaded, tool)
		}
	}
	c.g.mu.Unlock()
	if changed {
		s.notify(toolKind.changed(), c)
	}
}

func (u *upstream) preloads() bool {
	p := u.policy.Load()
	return p != nil && p.Preload
}

// selection is the arguments of requesting and releasing.
type selection struct {
	server *upstream
	tools  []string
}

// choose answers the app itself unless the arguments make sense.
func (c *call) choose(arguments json.RawMessage) (chosen selection, ok bool) {
	var given struct {
		Server string   `json:"server"`
		Tools  []string `json:"tools"`
	}
	if json.Unmarshal(arguments, &given) != nil || given.Server == "" && len(given.Tools) == 0 {
		c.fail(`Give "server", the name of a server, or "tools", a list of full names (SERVER__TOOL). ` + c.g.serverNames())
		return chosen, false
	}
	if given.Server != "" {
		if chosen.server = c.g.named(given.Server); chosen.server == nil {
			c.fail(fmt.Sprintf("There is no server %.80q. %s", given.Server, c.g.serverNames()))
			return chosen, false
		}
	}
	for _, tool := range given.Tools {
		if chosen.server != nil && c.g.owner(tool) == nil {
			tool = chosen.server.prefix + tool
		}
		chosen.tools = append(chosen.tools, tool)
	}
	if slices.Sort(chosen.tools); len(chosen.tools) > 0 {
		chosen = selection{tools: slices.Compact(chosen.tools)}
	}
	return chosen, true
}

func (g *Gateway) serverNames() string {
	var names []string
	for _, u := range g.on() {
		names = append(names, u.name)
	}
	if names == nil {
		return `No server with mode = "gateway" is applied and on here.`
	}
	return "The servers are: " + strings.Join(names, ", ") + "."
}

func (c *call) releaseTools(chosen selection) {
	if chosen.server != nil {
		for _, e := range chosen.server.list(toolKind).all() {
			chosen.tools = append(chosen.tools, e.shown)
		}
	}
	c.load(false, chosen.tools...)
	c.finish(textResult("Released."))
}

// requestTools waits for the servers whose tools are not known yet.
func (c *call) requestTools(chosen selection) {
	wanted := map[*upstream][]string{}
	var problems []string
	if chosen.server != nil {
		wanted[chosen.server] = nil
	}
	for _, tool := range chosen.tools {
		if u := c.g.owner(tool); u != nil {
			wanted[u] = append(wanted[u], tool)
		} else {
			problems = append(problems, c.g.noTool(tool))
		}
	}
	learning := map[*upstream]chan error{}
	for u, tools := range wanted {
		learned, l := make(chan error, 1), u.list(toolKind)
		learning[u] = learned
		if l == nil || slices.ContainsFunc(tools, func(tool string) bool { return l.find(tool) == nil }) {
			go func() { learned <- u.learn(toolKind, true) }()
		} else {
			close(learned)
		}
	}
	var found []entry
	var advice []string
	for _, u := range c.g.all() {
		if learning[u] == nil {
			continue
		}
		if err := <-learning[u]; err != nil {
			problems = append(problems, u.unavailable(err))
			continue
		}
		tools, refusals := u.pick(wanted[u])
		if found, problems = append(found, tools...), append(problems, refusals...); len(tools) > 0 {
			advice = append(advice, u.advice()...)
		}
	}
	if found == nil && problems != nil {
		c.fail(strings.Join(problems, "\n"))
		return
	}
	var names []string
	var definitions []json.RawMessage
	for _, e := range found {
		names, definitions = append(names, e.shown), append(definitions, e.renamed())
	}
	c.load(true, names...)
	c.finish(textResult(slices.Concat(
		[]string{`{"tools":` + string(mcp.Array(definitions)) + "}", "Use " + callTool + " for any that is not in your list of tools."},
		problems, advice)...))
}

// pick finds tools by their full names, or all for nil, and says why any is missing.
func (u *upstream) pick(names []string) (tools []entry, problems []string) {
	p, l := u.policy.Load(), u.list(toolKind)
	if p == nil {
		return nil, []string{u.unavailable(errOff)}
	}
	if names == nil {
		for _, e := range l.all() {
			if p.Permits(e.own) {
				names = append(names, e.shown)
			}
		}
	}
	for _, name := range names {
		switch e := l.find(name); {
		case e == nil || !p.Permits(e.own):
			problems = append(problems, u.g.noTool(name))
		case l.withheld[e.own]:
			problems = append(problems, u.withholding(e.own))
		default:
			tools = append(tools, *e)
		}
	}
	return tools, problems
}

// advice is the server's instructions, which come with its tools.
func (u *upstream) advice() []string {
	u.g.mu.Lock()
	defer u.g.mu.Unlock()
	if p := u.policy.Load(); p != nil && p.catalog.instructions != "" {
		return []string{fmt.Sprintf("From server.%s: %s", u.name, p.catalog.instructions)}
	}
	return nil
}

func textResult(texts ...string) mcp.Message {
	var content []json.RawMessage
	for _, text := range texts {
		content = append(content, fmt.Appendf(nil, `{"type":"text","text":%s}`, mcp.Quote(text)))
	}
	return mcp.Message{Result: set(nil, "content", mcp.Array(content))}
}
