package gateway

import (
	"encoding/json"
	"sync"
	"time"

	"github.com/loadout/loadout/drivers/mcp"
)

const (
	maxRounds = 32
	// retryDelay is the pause, for each round so far, before repeating a call whose server asks only for a retry.
	retryDelay = 50 * time.Millisecond
	// codeLinksRequired is the legacy error for a request that needs links visited first.
	codeLinksRequired = "-32042"
)

// takeQuestions deals with a response that asks for input, unless the app can
// have it as it is. It reports whether it did. The params are those that were sent.
func (d *dialog) takeQuestions(conn *connection, params json.RawMessage, response mcp.Message) bool {
	c := d.call
	if response.Error != nil {
		if string(mcp.Lookup(response.Error, "code")) != codeLinksRequired || !c.u.screens() {
			return false
		}
		d.visitLinks(conn, params, response)
		return true
	}
	if conn.client.Era() != mcp.Modern {
		return false
	}
	// An app's own repeat of a call that was allowed once would need approval again.
	passes := c.modern && !c.u.screens() && !c.allowedOnce.Load()
	if passes || text(response.Result, "resultType") != "input_required" {
		return false
	}
	d.askApp(params, response.Result)
	return true
}

// nextRound counts a round of questions, and ends a call that has had too many.
func (d *dialog) nextRound() (round int, ok bool) {
	c := d.call
	c.g.mu.Lock()
	d.rounds++
	round = d.rounds
	c.g.mu.Unlock()
	if round > maxRounds {
		c.failf("server.%s still asks for input after %d rounds; try again later.", c.u.name, maxRounds)
	}
	return round, round <= maxRounds
}

// askApp puts a modern server's input_required to the app, and takes the call
// back to the server with the answers.
func (d *dialog) askApp(params, result json.RawMessage) {
	c := d.call
	requests := object{}
	_ = mcp.EachMember(mcp.Lookup(result, "inputRequests"), func(name string, request json.RawMessage) {
		requests[name] = request
	})
	for _, request := range requests {
		if !isInput(text(request, "method")) || !d.canAsk() || len(requests) > maxQuestions {
			c.failf("server.%s asks for input that loadout cannot put to this app; update the app and loadout.", c.u.name)
			return
		}
	}
	round, ok := d.nextRound()
	if !ok {
		return
	}
	params = set(set(params, "inputResponses", nil), "requestState", mcp.Lookup(result, "requestState"))
	if len(requests) == 0 {
		time.AfterFunc(time.Duration(round)*retryDelay, func() { c.relay(params) })
		return
	}
	var (
		inputs    []*input
		answering sync.Mutex
		answers   = object{}
	)
	for name, request := range requests {
		collect := func(response mcp.Message) {
			if err := response.Err(); err != nil {
				c.failf("server.%s has a question that was not answered: %v", c.u.name, err)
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
		inputs = append(inputs, d.screen(text(request, "method"), mcp.Lookup(request, "params"), collect))
	}
	d.ask(inputs...)
}

// visitLinks deals with a server that has refused a request until the user has
// visited some links. The modern era has no such error, so there the links are
// questions, and the request is made again once all are accepted.
func (d *dialog) visitLinks(conn *connection, params json.RawMessage, refusal mcp.Message) {
	c := d.call
	refuse := func(why string) {
		c.failf("server.%s needs the user to visit a link first, but %s.", c.u.name, why)
	}
	links, _ := mcp.Elements(mcp.Lookup(refusal.Error, "data", "elicitations"))
	if len(links) == 0 || len(links) > maxQuestions || !d.canAsk() {
		refuse("it cannot be shown")
		return
	}
	for i, link := range links {
		link = set(link, "mode", mcp.Quote("url"))
		if why := d.objection(elicit, link); why != "" {
			refuse(why)
			return
		}
		links[i] = c.u.attributed(link)
	}
	if !c.modern {
		for _, link := range links {
			conn.noteLink(c, link)
		}
		data := set(mcp.Lookup(refusal.Error, "data"), "elicitations", mcp.Array(links))
		refusal.Error = set(refusal.Error, "data", data)
		c.finish(refusal)
		return
	}
	if _, ok := d.nextRound(); !ok {
		return
	}
	// One request brings all of a modern app's answers, so they come one after another.
	inputs, accepted := make([]*input, len(links)), 0
	for i, link := range links {
		inputs[i] = &input{method: elicit, params: link, then: func(response mcp.Message) {
			if text(response.Result, "action") != "accept" {
				refuse("the user declined")
				return
			}
			accepted++
			if accepted == len(links) {
				c.relay(params)
			}
		}}
	}
	d.ask(inputs...)
}
