package gateway

import (
	"crypto/rand"
	"strconv"
	"strings"
	"time"

	"github.com/loadout/loadout/drivers/mcp"
)

const (
	statePrefix = "loadout-parked-"
	// parkLimit is how long a call waits for an app to come back with answers.
	parkLimit = 30 * time.Minute
)

// parking carries a legacy server's questions to a modern app. The server keeps
// its call open, while the app gets input_required and repeats its request.
type parking struct {
	// state is the requestState that resumes the call: random, and good once.
	state  string
	posed  []*question
	expiry *time.Timer
	// outcome is the server's response, if that came in the meantime.
	outcome *mcp.Message
	// unsent says that the questions came before the call was sent.
	unsent bool
}

// park answers the app's request with questions. The caller holds gateway.mu,
// and calls deliver after releasing it.
func (c *call) park(questions []*question) (deliver func()) {
	c.state, c.posed = statePrefix+rand.Text(), questions
	c.g.parked[c.state] = c
	c.expiry = time.AfterFunc(parkLimit, func() { c.abandon("the app gave no answer") })
	inputs := object{}
	for i, q := range questions {
		inputs[strconv.Itoa(i)] = supply(object{"method": mcp.Quote(q.request.Method)}.raw(), "params", set(q.request.Params, "elicitationId", nil))
	}
	s := c.session
	delete(s.calls, c.key)
	response := mcp.Message{ID: c.appID, Result: object{
		"resultType": mcp.Quote("input_required"), "inputRequests": inputs.raw(), "requestState": mcp.Quote(c.state),
	}.raw()}
	return func() {
		s.send(response, c)
		s.owed.Done()
	}
}

// unpark gives what the call was parked with. The caller holds gateway.mu.
func (c *call) unpark() (was parking) {
	if was, c.parking = c.parking, (parking{}); was.state != "" {
		delete(c.g.parked, was.state)
		was.expiry.Stop()
	}
	return was
}

// askFirst parks a call on the questions that the server put while no call was
// open, such as for the roots at its start. It reports whether there were any.
func (c *call) askFirst(conn *connection) bool {
	if !c.modern || !takesQuestions(c.request.Method) {
		return false
	}
	c.g.mu.Lock()
	if len(conn.held) == 0 || c.over {
		missed := conn.missedRoots
		conn.missedRoots = false
		c.g.mu.Unlock()
		if missed {
			conn.Notify(mcp.Message{Method: "notifications/roots/list_changed"})
		}
		return false
	}
	deliver := c.park(conn.held)
	conn.held, c.unsent = nil, true
	c.g.mu.Unlock()
	deliver()
	return true
}

// resume hands a request that brings answers over to the parked call, and
// reports whether it was such a request.
func (c *call) resume() bool {
	if !c.modern || !takesQuestions(c.request.Method) {
		return false
	}
	state := text(c.request.Params, "requestState")
	if !strings.HasPrefix(state, statePrefix) {
		return false
	}
	c.g.mu.Lock()
	parked := c.g.parked[state]
	if parked == nil || parked.request.Method != c.request.Method {
		c.g.mu.Unlock()
		c.finish(mcp.Failure(nil, mcp.CodeInvalidParams, "this requestState has expired or was used already; make the request again without it"))
		return true
	}
	was := parked.unpark()
	parked.session, parked.appID, parked.key, parked.token = c.session, c.appID, c.key, c.token
	c.session.calls[c.key] = parked
	next := func() {}
	switch conn := parked.conn; {
	case was.outcome != nil:
		next = func() { parked.finish(*was.outcome) }
	case was.unsent:
		next = parked.forward
	case conn != nil && len(conn.held) > 0:
		next, conn.held = parked.park(conn.held), nil
	}
	c.g.mu.Unlock()

	answers := mcp.Lookup(c.request.Params, "inputResponses")
	for i, q := range was.posed {
		if result := mcp.Lookup(answers, strconv.Itoa(i)); result != nil {
			q.answer(mcp.Message{Result: result})
		} else {
			q.answer(mcp.Failure(nil, mcp.CodeInternal, "the app gave no answer"))
		}
	}
	next()
	return true
}
