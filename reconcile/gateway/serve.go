package gateway

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/loadout/loadout/drivers/mcp"
)

// serve routes a request to the server that it is for, or answers it from the lists. Only
// loadout serve does that; Run passes each request on as it is.
func serve(c *call) {
	method := c.request.Method
	k, isList := listedBy(method)
	switch {
	case method == "tools/call":
		serveTool(c)
	case strings.EqualFold(method, "tools/call"):
		noMethod(c)
	case isList && (k == toolKind || c.g.merges()):
		serveList(c, k)
	case !c.g.merges():
		c.bind(c.u)
		c.forward()
	case method == "prompts/get":
		toPrompt(c, c.request.Params, c.forwardAs)
	case method == "resources/read":
		toResource(c, c.request.Params, c.forwardAs)
	case method == "completion/complete":
		complete(c)
	default:
		noMethod(c)
	}
}

func noMethod(c *call) {
	c.finish(mcp.Failure(nil, mcp.CodeMethodNotFound, fmt.Sprintf("the gateway has no method %.80q", c.request.Method)))
}

// forwardAs sends the request under the server's own names.
func (c *call) forwardAs(params json.RawMessage) {
	c.request.Params = params
	c.forward()
}

// serveList answers in one page.
func serveList(c *call, k kind) {
	if text(c.request.Params, "cursor") != "" {
		c.invalid("the gateway gave no such cursor; list again without it")
		return
	}
	c.g.gather(func() {
		var items []json.RawMessage
		switch k {
		case toolKind:
			items = listTools(c)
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

// toPrompt routes by the name in holder, and gives use the holder as the server wants it.
func toPrompt(c *call, holder json.RawMessage, use func(json.RawMessage)) {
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
	c.bind(u)
	if found() {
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

func complete(c *call) {
	ref, route := mcp.Lookup(c.request.Params, "ref"), toResource
	if text(ref, "type") == "ref/prompt" {
		route = toPrompt
	}
	route(c, ref, func(ref json.RawMessage) {
		c.u.with(true, func(conn *connection, err error) {
			switch {
			case err != nil:
				c.unanswered(err)
			case !offers(conn, "completions"):
				// The app was offered completions on behalf of every server.
				c.finish(mcp.Message{Result: json.RawMessage(`{"completion":{"values":[]}}`)})
			default:
				c.forwardAs(set(c.request.Params, "ref", ref))
			}
		})
	})
}
