package gateway

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/loadout/loadout/drivers/mcp"
)

// toolCall takes a tools/call request from the name that the app gave to the server's own
// tool, and checks on the way that the tool may be called.
type toolCall struct {
	call *call
	// wrapped says that it came through call_mcp_tool.
	wrapped bool
}

func serveTool(c *call) {
	t := &toolCall{call: c}
	name, named := mcp.StringMember(c.request.Params, "name")
	switch {
	case !named:
		c.invalid(doubtfulCall)
	case !c.g.merges():
		t.toTool(c.u, name)
	case name == callTool:
		t.unwrap()
	case name == requestTool:
		if chosen, ok := choose(c, mcp.Lookup(c.request.Params, "arguments")); ok {
			go requestTools(c, chosen)
		}
	case name == releaseTool:
		if chosen, ok := choose(c, mcp.Lookup(c.request.Params, "arguments")); ok {
			releaseTools(c, chosen)
		}
	default:
		t.toTool(c.g.owner(name), name)
	}
}

// unwrap turns call_mcp_tool into the call that it holds.
func (t *toolCall) unwrap() {
	c := t.call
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
	t.wrapped, c.request.Params = true, set(c.request.Params, "arguments", arguments)
	t.toTool(c.g.owner(name), name)
}

// toTool decides a call by the list of the running server, never by the cache.
func (t *toolCall) toTool(u *upstream, shown string) {
	c := t.call
	if u == nil {
		t.refuse(c.g.noTool(shown))
		return
	}
	c.bind(u)
	// A tool that allow_tools or deny_tools forbids is refused without starting the server.
	if e, def := u.list(toolKind).find(shown), u.definition.Load(); e != nil && def != nil && !def.Permits(e.own) {
		t.nameTool(e)
		refusal, _ := def.refusal(u.name, e.own, nil)
		t.refuse(refusal)
		return
	}
	u.with(true, func(conn *connection, err error) {
		switch l := u.list(toolKind); {
		case err != nil:
			t.nameTool(cmp.Or(l.find(shown), &entry{own: strings.TrimPrefix(shown, u.prefix)}))
			c.unanswered(err)
		case l == nil || l.from != conn:
			go afterListing(c, func() { t.toTool(u, shown) })
		default:
			t.decide(l, shown)
		}
	})
}

func (t *toolCall) decide(l *list, shown string) {
	c := t.call
	u, e := c.u, l.find(shown)
	if e == nil {
		t.refuse(c.g.noTool(shown))
		return
	}
	t.nameTool(e)
	if c.g.merges() {
		c.request.Params = set(c.request.Params, "name", mcp.Quote(e.own))
	}
	def := u.definition.Load()
	switch {
	case c.refused(def):
	case l.withheld[e.own]:
		c.fail(u.withholding(e.own))
	default:
		c.checked = def
		if c.g.merges() && !t.wrapped {
			load(c, true, shown)
		}
		t.approved(e)
	}
}

func (t *toolCall) nameTool(e *entry) {
	c := t.call
	c.g.mu.Lock()
	defer c.g.mu.Unlock()
	c.tool = e
}

// afterListing waits for the tools of a connection that has not listed them yet, and then calls again.
func afterListing(c *call, again func()) {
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

// stale reports whether the call must not be sent because its tool may no longer be the one that
// was approved, as after a restart while the user was asked. It then fails or retries the call.
func stale(c *call, conn *connection, params json.RawMessage) bool {
	if c.tool == nil {
		return false
	}
	l := c.u.list(toolKind)
	switch now := l.find(c.tool.shown); {
	case l == nil || l.from != conn:
		go afterListing(c, func() { c.relay(params) })
	case l.withheld[c.tool.own]:
		c.fail(c.u.withholding(c.tool.own))
	case now == nil || now != c.tool && !sameValue(now.definition, c.tool.definition):
		c.failf("The tool %.80q of server.%s changed before the call was sent. "+
			"Read its definition again, then repeat the call.", c.tool.own, c.u.name)
	default:
		return false
	}
	return true
}

// refuse refuses a call with a protocol error. A call through call_mcp_tool gets a result
// instead, since the model chose the name and has to read why it was refused.
func (t *toolCall) refuse(reason string) {
	if t.wrapped {
		t.call.fail(reason)
	} else {
		t.call.invalid(reason)
	}
}

func (g *Gateway) noTool(name string) string {
	if !g.merges() {
		return fmt.Sprintf("server.%s has no tool %.80q.", g.options.Bare, name)
	}
	if u := g.owner(name); u != nil {
		return fmt.Sprintf("There is no tool %.80q. %s with the server %q lists those that there are.",
			name, requestTool, u.name)
	}
	return fmt.Sprintf("There is no tool %.80q. A full name is SERVER__TOOL. %s", name, g.serverNames())
}

func (u *upstream) withholding(tool string) string {
	return fmt.Sprintf("The tool %.80q of server.%s is withheld: its definition has changed since it was accepted. "+
		"The user can see and accept the difference with loadout trust%s.", tool, u.name, u.g.applied.Flag())
}
