package gateway

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/loadout/loadout/drivers/mcp"
)

const (
	maxRounds = 32
	// shedDelay grows with each round in which a server asks for nothing but a retry.
	shedDelay = 50 * time.Millisecond
)

// askApp carries a modern server's input_required to a legacy app: each input
// becomes a request, and the call goes back to the server with the answers.
func (c *call) askApp(result json.RawMessage) {
	var (
		requests  []mcp.Message
		answering sync.Mutex
		answers   = object{}
	)
	params := set(c.request.Params, "requestState", mcp.Lookup(result, "requestState"))
	answer := func(name string, response mcp.Message) {
		if err := response.Err(); err != nil {
			c.fail(fmt.Sprintf("server.%s has a question that this app did not answer: %v", c.u.name, err))
			return
		}
		answering.Lock()
		answers[name] = response.Result
		complete := len(answers) == len(requests)
		answering.Unlock()
		if complete {
			c.relay(set(params, "inputResponses", answers.raw()))
		}
	}
	inputs := object{}
	_ = mcp.EachMember(mcp.Lookup(result, "inputRequests"), func(name string, input json.RawMessage) { inputs[name] = input })
	for _, input := range inputs {
		if !isInput(text(input, "method")) {
			c.fail(fmt.Sprintf("server.%s asks for a kind of input that this app's protocol revision lacks; update the app.", c.u.name))
			return
		}
	}

	c.g.mu.Lock()
	c.rounds++
	s, round := c.session, c.rounds
	if c.over || round > maxRounds {
		c.g.mu.Unlock()
		c.fail(fmt.Sprintf("server.%s still asks for input after %d rounds; try again later.", c.u.name, maxRounds))
		return
	}
	c.asking = nil
	for name, input := range inputs {
		id := s.expect(func(response mcp.Message) { answer(name, response) })
		c.asking, requests = append(c.asking, id), append(requests, legacyRequest(id, input))
	}
	c.g.mu.Unlock()
	for _, request := range requests {
		s.send(request, c)
	}
	if len(requests) == 0 {
		time.AfterFunc(time.Duration(round)*shedDelay, func() { c.relay(params) })
	}
}

func legacyRequest(id, input json.RawMessage) mcp.Message {
	request := mcp.Message{ID: id, Method: text(input, "method"), Params: mcp.Lookup(input, "params")}
	if text(request.Params, "mode") == "url" {
		request.Params = supply(request.Params, "elicitationId", mcp.Quote(rand.Text()))
	}
	return request
}
