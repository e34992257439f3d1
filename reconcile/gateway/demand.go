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

// These texts are terse because every byte of them is sent to the model with each prompt.
const (
	selectionSchema = `{"type":"object","properties":{"server":{"type":"string"},` +
		`"tools":{"type":"array","items":{"type":"string"}}}}`
	callSchema = `{"type":"object","properties":{"name":{"type":"string"},` +
		`"arguments":{"type":"object","additionalProperties":true}},"required":["name"]}`
	requestText = "Get tool definitions, by server or by full name (SERVER__TOOL). Servers and tools:"
	releaseText = "Unload requested tools."
	callText    = "Call a tool by full name, even if unlisted."
)

func fixedTool(name, description, schema string) json.RawMessage {
	return fmt.Appendf(nil, `{"name":%q,"description":%s,"inputSchema":%s}`, name, mcp.Quote(description), schema)
}

// listTools gives the tools that the call's app is to see. Where servers are merged, the three
// fixed tools come first, and the description of the first names the tools that are not listed.
func listTools(c *call) (listed []json.RawMessage) {
	var directory strings.Builder
	for _, u := range c.g.all() {
		def := u.definition.Load()
		if def == nil {
			continue
		}
		unknown, tools := u.list(toolKind) == nil, u.tools()
		fmt.Fprintf(&directory, "\n%s:", strings.TrimSuffix(u.prefix, separator))
		for _, e := range tools {
			if def.Preload || !c.g.merges() || !c.modern && c.session.holds(e.shown) {
				listed = append(listed, e.renamed())
			}
			if !def.Preload {
				directory.WriteString(" " + e.shown[len(u.prefix):])
			}
		}
		if unknown {
			directory.WriteString(" (request the server to see)")
		} else if def.Preload {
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
func load(c *call, add bool, tools ...string) {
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
		changed = true
		if add {
			s.loaded[tool] = true
		} else {
			delete(s.loaded, tool)
		}
	}
	c.g.mu.Unlock()
	if changed {
		s.notify(toolKind.changed(), c)
	}
}

func (u *upstream) preloads() bool {
	def := u.definition.Load()
	return def != nil && def.Preload
}

// selection is the arguments of request_mcp_tools and release_mcp_tools: a whole server, or some tools.
type selection struct {
	server *upstream
	tools  []string
}

// choose reads a selection. Where the arguments make no sense, it fails the call and reports false.
func choose(c *call, arguments json.RawMessage) (chosen selection, ok bool) {
	var given struct {
		Server string   `json:"server"`
		Tools  []string `json:"tools"`
	}
	if json.Unmarshal(arguments, &given) != nil || given.Server == "" && len(given.Tools) == 0 {
		c.failf(`Give "server", the name of a server, or "tools", a list of full names (SERVER__TOOL). %s`,
			c.g.serverNames())
		return chosen, false
	}
	if given.Server != "" {
		chosen.server = c.g.named(given.Server)
		if chosen.server == nil {
			c.failf("There is no server %.80q. %s", given.Server, c.g.serverNames())
			return chosen, false
		}
	}
	for _, tool := range given.Tools {
		if chosen.server != nil && c.g.owner(tool) == nil {
			tool = chosen.server.prefix + tool
		}
		chosen.tools = append(chosen.tools, tool)
	}
	slices.Sort(chosen.tools)
	if len(chosen.tools) > 0 {
		chosen = selection{tools: slices.Compact(chosen.tools)}
	}
	return chosen, true
}

// names lists the servers that are on, for a sentence.
func (g *Gateway) names() string {
	var names []string
	for _, u := range g.on() {
		names = append(names, u.name)
	}
	return strings.Join(names, ", ")
}

// serverNames is the sentence that tells a model which servers there are.
func (g *Gateway) serverNames() string {
	if names := g.names(); names != "" {
		return "The servers are: " + names + "."
	}
	return `No server with mode = "gateway" is applied and on here.`
}

func releaseTools(c *call, chosen selection) {
	if chosen.server != nil {
		for _, e := range chosen.server.list(toolKind).all() {
			chosen.tools = append(chosen.tools, e.shown)
		}
	}
	load(c, false, chosen.tools...)
	c.finish(textResult("Released."))
}

// requestTools waits for the servers whose tools are not known yet.
func requestTools(c *call, chosen selection) {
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
		found = append(found, tools...)
		problems = append(problems, refusals...)
		if len(tools) > 0 {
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
	load(c, true, names...)
	texts := []string{
		`{"tools":` + string(mcp.Array(definitions)) + "}",
		"Use " + callTool + " for any that is not in your list of tools.",
	}
	c.finish(textResult(slices.Concat(texts, problems, advice)...))
}

// pick finds tools by their full names, or all for nil, and says why any is missing.
func (u *upstream) pick(names []string) (tools []entry, problems []string) {
	def, l := u.definition.Load(), u.list(toolKind)
	if def == nil {
		return nil, []string{u.unavailable(errOff)}
	}
	if names == nil {
		for _, e := range l.all() {
			if def.Permits(e.own) {
				names = append(names, e.shown)
			}
		}
	}
	for _, name := range names {
		switch e := l.find(name); {
		case e == nil || !def.Permits(e.own):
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
	if def := u.definition.Load(); def != nil && def.listing.instructions != "" {
		return []string{fmt.Sprintf("From server.%s: %s", u.name, def.listing.instructions)}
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
