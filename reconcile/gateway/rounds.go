package gateway

import (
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
	// codeLinksRequired is the legacy error for a request that needs links visited first.
	codeLinksRequired = "-32042"
)

// takeQuestions deals with a response that asks for input, unless the app can
// have it as it is. It reports whether it did. The params are those that were sent.
func (c *call) takeQuestions(conn *connection, params json.RawMessage, response mcp.Message) bool {
	if response.Error != nil {
		if string(mcp.Lookup(response.Error, "code")) != codeLinksRequired || !c.u.screens() {
			return false
		}
		c.visitLinks(conn, params, response)
		return true
	}
	if conn.Era() != mcp.Modern {
		return false
	}
	// An app's own repeat of a call that was allowed once would need approval again.
	if c.modern && !c.u.screens() && !c.allowedOnce.Load() || text(response.Result, "resultType") != "input_required" {
		return false
	}
	c.askApp(params, response.Result)
	return true
}

// nextRound counts a round of questions, and ends a call that has had too many.
func (c *call) nextRound() (round int, ok bool) {
	c.g.mu.Lock()
	c.rounds++
	round = c.rounds
	c.g.mu.Unlock()
	if round > maxRounds {
		c.fail(fmt.Sprintf("server.%s still asks for input after %d rounds; try again later.", c.u.name, maxRounds))
	}
	return round, round <= maxRounds
}

// askApp puts a modern server's input_required to the app, and takes the call
// back to the server with the answers.
func (c *call) askApp(params, result json.RawMessage) {
	requests := object{}
	_ = mcp.EachMember(mcp.Lookup(result, "inputRequests"), func(name string, request json.RawMessage) { requests[name] = request })
	for _, request := range requests {
		if !isInput(text(request, "method")) || !c.canPose() || len(requests) > maxQuestions {
			c.fail(fmt.Sprintf("server.%s asks for input that loadout cannot put to this app; update the app and loadout.", c.u.name))
			return
		}
	}
	round, ok := c.nextRound()
	if !ok {
		return
	}
	params = set(set(params, "inputResponses", nil), "requestState", mcp.Lookup(result, "requestState"))
	if len(requests) == 0 {
		time.AfterFunc(time.Duration(round)*shedDelay, func() { c.relay(params) })
		return
	}
	var (
		inputs    []*input
		answering sync.Mutex
		answers   = object{}
	)
	for name, request := range requests {
		inputs = append(inputs, c.screen(text(request, "method"), mcp.Lookup(request, "params"), func(response mcp.Message) {
			if err := response.Err(); err != nil {
				c.fail(fmt.Sprintf("server.%s has a question that was not answered: %v", c.u.name, err))
				return
			}
			answering.Lock()
			answers[name] = response.Result
			complete := len(answers) == len(requests)
			answering.Unlock()
			if complete {
				c.relay(set(params, "inputResponses", answers.raw()))
			}
		}))
	}
	c.pose(inputs...)
}

// visitLinks deals with a server that has refused a request until the user has
// visited some links. The modern era has no such error, so there the links are
// questions, and the request is made again once all are accepted.
func (c *call) visitLinks(conn *connection, params json.RawMessage, refusal mcp.Message) {
	refuse := func(why string) {
		c.fail(fmt.Sprintf("server.%s needs the user to visit a link first, but %s.", c.u.name, why))
	}
	links, _ := mcp.Elements(mcp.Lookup(refusal.Error, "data", "elicitations"))
	if len(links) == 0 || len(links) > maxQuestions || !c.canPose() {
		refuse("it cannot be shown")
		return
	}
	for i, link := range links {
		link = set(link, "mode", mcp.Quote("url"))
		if why := c.objection(elicit, link); why != "" {
			refuse(why)
			return
		}
		links[i] = c.u.signed(link)
	}
	if !c.modern {
		for _, link := range links {
			conn.noteLink(c, link)
		}
		refusal.Error = set(refusal.Error, "data", set(mcp.Lookup(refusal.Error, "data"), "elicitations", mcp.Array(links)))
		c.finish(refusal)
		return
	}
	if _, ok := c.nextRound(); !ok {
		return
	}
	// One request brings all of a modern app's answers, so they come one after another.
	inputs, accepted := make([]*input, len(links)), 0
	for i, link := range links {
		inputs[i] = &input{method: elicit, params: link, then: func(response mcp.Message) {
			if text(response.Result, "action") != "accept" {
				refuse("the user declined")
			} else if accepted++; accepted == len(links) {
				c.relay(params)
			}
		}}
	}
	c.pose(inputs...)
}
