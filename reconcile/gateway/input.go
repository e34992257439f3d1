package gateway

import (
	"crypto/rand"
	"encoding/json"
	"slices"
	"sync/atomic"

	"github.com/loadout/loadout/drivers/mcp"
)

// input is what a call needs from its app before it can go on: a request of
// ours or of the server, in a form that does not depend on the app's era.
type input struct {
	method string
	params json.RawMessage
	// then takes the app's response, or a failure if there will be none.
	then func(mcp.Message)
	// sequel is the input that this one asks leave for, if any.
	sequel  *input
	settled atomic.Bool

	// Once it is put to a legacy app, these say to which and under what id.
	// They are guarded by Gateway.mu.
	session *Session
	id      json.RawMessage
}

func noAnswer() mcp.Message { return mcp.Failure(nil, mcp.CodeInternal, "the app gave no answer") }

func (in *input) answer(response mcp.Message) {
	if !in.settled.Swap(true) {
		in.then(response)
	}
}

// retract takes the input off the screen of a legacy app. The params are those
// of the server's own cancellation, or nil.
func (in *input) retract(g *Gateway, params json.RawMessage) {
	g.mu.Lock()
	s, id := in.session, in.id
	g.mu.Unlock()
	if s != nil {
		s.retract(id, params)
	}
}

// drop gives up the inputs of a call that is over.
func (c *call) drop(inputs []*input) {
	for _, in := range inputs {
		in.retract(c.g, nil)
		in.answer(noAnswer())
	}
}

// pose puts inputs to the call's app: as requests to a legacy one, and as an
// input_required result to a modern one.
func (c *call) pose(inputs ...*input) {
	c.g.mu.Lock()
	if c.over {
		c.g.mu.Unlock()
		c.drop(inputs)
		return
	}
	c.inputs = slices.DeleteFunc(append(c.inputs, inputs...), func(in *input) bool { return in.settled.Load() })
	var deliveries []func()
	if !c.modern {
		for _, in := range c.inputs {
			if in.session == nil {
				deliveries = append(deliveries, in.ask(c.session, c))
			}
		}
	} else if c.state == "" && c.resuming == 0 && len(c.inputs) > 0 {
		deliveries = append(deliveries, c.park())
	}
	c.g.mu.Unlock()
	for _, deliver := range deliveries {
		deliver()
	}
}

// ask assigns the input to a legacy app. The caller holds Gateway.mu, and calls
// deliver after releasing it.
func (in *input) ask(s *Session, about *call) (deliver func()) {
	in.session, in.id = s, s.expect(in.answer)
	request := mcp.Message{ID: in.id, Method: in.method, Params: in.params}
	if in.method == elicit && text(in.params, "mode") == "url" {
		request.Params = supply(in.params, "elicitationId", mcp.Quote(rand.Text()))
	}
	return func() { s.send(request, about) }
}

// canPose reports whether the call's era lets anything be asked during it.
func (c *call) canPose() bool { return !c.modern || takesQuestions(c.request.Method) }

// declares reports whether the call's app has declared a capability.
func (c *call) declares(path ...string) bool {
	c.g.mu.Lock()
	capabilities := c.session.client.capabilities
	c.g.mu.Unlock()
	if c.modern {
		capabilities = mcp.Lookup(c.meta, mcp.MetaClientCapabilities)
	}
	declared := mcp.Lookup(capabilities, path...)
	return len(declared) > 0 && declared[0] == '{'
}

// showsForms counts an app that names no mode, as the protocol does.
func (c *call) showsForms() bool {
	return c.declares("elicitation", "form") || c.declares("elicitation") && !c.declares("elicitation", "url")
}
