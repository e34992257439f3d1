package gateway

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/loadout/loadout/drivers/mcp"
)

// serve takes a request that Run would pass on as it is.
func (c *call) serve() {
	switch method := c.request.Method; {
	case method == "tools/call":
		c.serveTool()
	case strings.EqualFold(method, "tools/call"):
		c.noMethod()
	case method == "tools/list":
		c.serveList(toolKind)
	case !c.g.merges():
		c.bind(c.u)
		c.forward()
	case method == "prompts/list":
		c.serveList(promptKind)
	case method == "resources/list":
		c.serveList(resourceKind)
	case method == "resources/templates/list":
		c.serveList(templateKind)
	case method == "prompts/get":
		c.toPrompt(c.request.Params, c.forwardAs)
	case method == "resources/read":
		c.toResource(c.request.Params, c.forwardAs)
	case method == "completion/complete":
		c.complete()
	default:
		c.noMethod()
	}
}

func (c *call) noMethod() {
	c.finish(mcp.Failure(nil, mcp.CodeMethodNotFound, fmt.Sprintf("the gateway has no method %.80q", c.request.Method)))
}

func (c *call) invalid(reason string) { c.finish(mcp.Failure(nil, mcp.CodeInvalidParams, reason)) }

// forwardAs sends the request under the server's own names.
func (c *call) forwardAs(params json.RawMessage) {
	c.request.Params = params
	c.forward()
}

// serveList answers in one page.
func (c *call) serveList(k kind) {
	if text(c.request.Params, "cursor") != "" {
		c.invalid("the gateway gave no such cursor; list again without it")
		return
	}
	c.g.gather(func() {
		var items []json.RawMessage
		switch k {
		case toolKind:
			items = c.listTools()
		case promptKind:
			for _, u := range c.g.all() {
				for _, e := range u.list(k).all() {
					items = append(items, e.renamed())
				}
			}
		default:
			items = c.g.listResources(k)
		}
		c.finish(mcp.Message{Result: set(nil, listKey(c.request.Method), mcp.Array(items))})
	}, k)
}

func (c *call) serveTool() {
	name, named := mcp.StringMember(c.request.Params, "name")
	switch {
	case !named:
		c.invalid(doubtfulCall)
	case !c.g.merges():
		c.toTool(c.u, name)
	case name == callTool:
		c.unwrap()
	case name == requestTool, name == releaseTool:
		if chosen, ok := c.choose(mcp.Lookup(c.request.Params, "arguments")); ok && name == requestTool {
			go c.requestTools(chosen)
		} else if ok {
			c.releaseTools(chosen)
		}
	default:
		c.toTool(c.g.owner(name), name)
	}
}

// unwrap turns call_mcp_tool into the call that it holds.
func (c *call) unwrap() {
	wrapper := mcp.Lookup(c.request.Params, "arguments")
	name, named := mcp.StringMember(wrapper, "name")
	arguments, err := mcp.Member(wrapper, "arguments")
	if arguments == nil || string(arguments) == "null" {
		arguments = json.RawMessage("{}")
	}
	if !named || err != nil || arguments[0] != '{' {
		c.fail(`Give "name", the full name of a tool (SERVER__TOOL), and "arguments", an object.`)
		return
	}
	c.wrapped, c.request.Params = true, set(c.request.Params, "arguments", arguments)
	c.toTool(c.g.owner(name), name)
}

// toTool decides a call by the list of the running server, never by the cache.
func (c *call) toTool(u *upstream, shown string) {
	if u == nil {
		c.turnDown(c.g.noTool(shown))
		return
	}
	c.bind(u)
	// What the lists forbid starts no server.
	if e, p := u.list(toolKind).find(shown), u.policy.Load(); e != nil && p != nil && !p.Permits(e.own) {
		c.nameTool(e)
		refusal, _ := p.refusal(u.name, e.own, nil)
		c.turnDown(refusal)
		return
	}
	u.with(true, func(conn *connection, err error) {
		switch l := u.list(toolKind); {
		case err != nil:
			c.nameTool(cmp.Or(l.find(shown), &entry{own: strings.TrimPrefix(shown, u.prefix)}))
			c.unanswered(err)
		case l == nil || l.from != conn:
			go c.afterListing(func() { c.toTool(u, shown) })
		default:
			c.decide(l, shown)
		}
	})
}

func (c *call) decide(l *list, shown string) {
	u, e := c.u, l.find(shown)
	if e == nil {
		c.turnDown(c.g.noTool(shown))
		return
	}
	if c.nameTool(e); c.g.merges() {
		c.request.Params = set(c.request.Params, "name", mcp.Quote(e.own))
	}
	p := u.policy.Load()
	switch {
	case c.refused(p):
	case l.withheld[e.own]:
		c.fail(u.withholding(e.own))
	default:
		if c.checked = p; c.g.merges() && !c.wrapped {
			c.load(true, shown)
		}
		c.approved(u, e, c.forward)
	}
}

func (c *call) nameTool(e *entry) {
	c.g.mu.Lock()
	defer c.g.mu.Unlock()
	c.tool = e
}

// afterListing is for a call that met a connection whose tools are not known.
func (c *call) afterListing(again func()) {
	c.g.mu.Lock()
	c.resends++
	spent := c.resends > maxResends
	c.g.mu.Unlock()
	err := c.u.learn(toolKind, true)
	if err == nil && spent {
		err = errors.New("it keeps restarting")
	}
	if err != nil {
		c.unanswered(err)
		return
	}
	again()
}

// stale keeps a call from a tool that is no longer the one that was approved,
// as after a restart while the user made up their mind.
func (c *call) stale(conn *connection, params json.RawMessage) bool {
	if c.tool == nil {
		return false
	}
	l := c.u.list(toolKind)
	switch now := l.find(c.tool.shown); {
	case l == nil || l.from != conn:
		go c.afterListing(func() { c.relay(params) })
	case l.withheld[c.tool.own]:
		c.fail(c.u.withholding(c.tool.own))
	case now == nil || now != c.tool && !sameValue(now.definition, c.tool.definition):
		c.fail(fmt.Sprintf("The tool %.80q of server.%s changed before the call was sent. Read its definition again, then repeat the call.", c.tool.own, c.u.name))
	default:
		return false
	}
	return true
}

// turnDown refuses a call as the protocol says, or so that the model can read
// it where the name was an argument.
func (c *call) turnDown(reason string) {
	if c.wrapped {
		c.fail(reason)
	} else {
		c.invalid(reason)
	}
}

func (g *Gateway) noTool(name string) string {
	if u := g.owner(name); !g.merges() {
		return fmt.Sprintf("server.%s has no tool %.80q.", g.options.Bare, name)
	} else if u != nil {
		return fmt.Sprintf("There is no tool %.80q. %s with the server %q lists those that there are.", name, requestTool, u.name)
	}
	return fmt.Sprintf("There is no tool %.80q. A full name is SERVER__TOOL. %s", name, g.serverNames())
}

func (u *upstream) withholding(tool string) string {
	return fmt.Sprintf("The tool %.80q of server.%s is withheld: its definition has changed since it was accepted. The user can see and accept the difference with loadout trust%s.",
		tool, u.name, u.g.applied.Flag())
}

// toPrompt routes by the name in holder, and gives use the holder as the server wants it.
func (c *call) toPrompt(holder json.RawMessage, use func(json.RawMessage)) {
	name := text(holder, "name")
	u := c.g.owner(name)
	found := func() bool {
		e := u.list(promptKind).find(name)
		if e != nil {
			use(set(holder, "name", mcp.Quote(e.own)))
		}
		return e != nil
	}
	missing := func() { c.invalid(fmt.Sprintf("there is no prompt %.80q; a full name is SERVER__PROMPT", name)) }
	if u == nil {
		missing()
		return
	}
	if c.bind(u); found() {
		return
	}
	go func() {
		if err := u.learn(promptKind, true); err != nil {
			c.unanswered(err)
		} else if !found() {
			missing()
		}
	}()
}

func (c *call) complete() {
	ref, route := mcp.Lookup(c.request.Params, "ref"), c.toResource
	if text(ref, "type") == "ref/prompt" {
		route = c.toPrompt
	}
	route(ref, func(ref json.RawMessage) {
		c.u.with(true, func(conn *connection, err error) {
			switch {
			case err != nil:
				c.unanswered(err)
			case mcp.Lookup(conn.Capabilities(), "completions") == nil:
				// The app was offered completions on behalf of every server.
				c.finish(mcp.Message{Result: json.RawMessage(`{"completion":{"values":[]}}`)})
			default:
				c.forwardAs(set(c.request.Params, "ref", ref))
			}
		})
	})
}
