package gateway

import (
	"crypto/rand"
	"encoding/json"
	"slices"
	"sync/atomic"

	"github.com/loadout/loadout/drivers/mcp"
)

// dialog holds the questions that a call puts to its app. Its fields are guarded by Gateway.mu.
type dialog struct {
	call     *call
	inputs   []*input // those that a legacy app has, or a modern one is yet to get
	resuming int      // how many requests with answers are being taken in
	rounds   int      // how often the server has asked for input
	parking
}

// input is what a call needs from its app before it can go on: a request of
// ours or of the server, in a form that does not depend on the app's era.
type input struct {
	method string
	params json.RawMessage
	// then takes the app's response, or a failure if there will be none.
	then func(mcp.Message)
	// sequel is the input that this one asks permission for, if any.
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

// dropInputs gives up the inputs of a call that is over.
func dropInputs(g *Gateway, inputs []*input) {
	for _, in := range inputs {
		in.retract(g, nil)
		in.answer(noAnswer())
	}
}

// ask puts inputs to the call's app: as requests to a legacy one, and as an
// input_required result to a modern one.
func (d *dialog) ask(inputs ...*input) {
	c := d.call
	c.g.mu.Lock()
	if c.over {
		c.g.mu.Unlock()
		dropInputs(c.g, inputs)
		return
	}
	d.inputs = slices.DeleteFunc(append(d.inputs, inputs...), func(in *input) bool { return in.settled.Load() })
	var deliveries []func()
	if !c.modern {
		for _, in := range d.inputs {
			if in.session == nil {
				deliveries = append(deliveries, in.ask(c.session, c))
			}
		}
	} else if d.state == "" && d.resuming == 0 && len(d.inputs) > 0 {
		deliveries = append(deliveries, d.park())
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
		request.Params = setIfAbsent(in.params, "elicitationId", mcp.Quote(rand.Text()))
	}
	return func() { s.send(request, about) }
}

// canAsk reports whether the call's era lets anything be asked during it.
func (d *dialog) canAsk() bool { return !d.call.modern || takesQuestions(d.call.request.Method) }

// declares reports whether the call's app has declared a capability.
func (d *dialog) declares(path ...string) bool {
	c := d.call
	c.g.mu.Lock()
	capabilities := c.session.client.capabilities
	c.g.mu.Unlock()
	if c.modern {
		capabilities = mcp.Lookup(c.meta, mcp.MetaClientCapabilities)
	}
	declared := mcp.Lookup(capabilities, path...)
	return len(declared) > 0 && declared[0] == '{'
}

// showsForms reports whether the app can show a form. The protocol says that an app that names no mode can.
func (d *dialog) showsForms() bool {
	return d.declares("elicitation", "form") || d.declares("elicitation") && !d.declares("elicitation", "url")
}
