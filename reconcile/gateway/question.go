package gateway

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/loadout/loadout/drivers/mcp"
)

// maxQuestions bounds the open requests of one server.
const maxQuestions = 1024

// question is a request of a legacy server.
type question struct {
	conn    *connection
	client  *mcp.Client
	request mcp.Message

	// Once it is put to a legacy app, these say to which and under what id.
	// They are guarded by gateway.mu.
	session *session
	appID   json.RawMessage
}

// onRequest puts a server's question to the app: as it is to a legacy one, as
// the result of an open call to a modern one, and else as soon as either can be done.
func (conn *connection) onRequest(client *mcp.Client, m mcp.Message) {
	defer conn.hear()()
	g, q := conn.u.g, &question{conn: conn, client: client, request: m}
	g.mu.Lock()
	c := conn.behind(m, func(c *call) bool { return !c.modern || takesQuestions(c.request.Method) && c.state == "" })
	var s *session
	if c != nil {
		s = c.session
	} else if len(g.sessions) == 1 {
		s = slices.Collect(maps.Keys(g.sessions))[0]
	}
	var deliver func()
	switch {
	case len(conn.questions) >= maxQuestions || conn.questions[key(m.ID)] != nil:
		deliver = func() {
			client.Respond(mcp.Failure(m.ID, mcp.CodeInvalidRequest, "too many open requests, or an id in use"))
		}
	case s == nil || s.modern && !isInput(m.Method):
		deliver = func() { client.Respond(mcp.Failure(m.ID, mcp.CodeMethodNotFound, "no app can take this request")) }
	case c != nil && c.modern:
		conn.questions[key(m.ID)] = q
		deliver = c.park([]*question{q})
	case c != nil || s.ready():
		conn.questions[key(m.ID)] = q
		deliver = q.ask(s, c)
	default:
		conn.questions[key(m.ID)] = q
		conn.held, deliver = append(conn.held, q), func() {}
	}
	g.mu.Unlock()
	deliver()
}

// isInput reports whether the modern era has a form for a server's request.
func isInput(method string) bool {
	return method == "elicitation/create" || method == "sampling/createMessage" || method == "roots/list"
}

// ask assigns the question to a legacy app. The caller holds gateway.mu, and
// calls deliver after releasing it.
func (q *question) ask(s *session, about *call) (deliver func()) {
	q.session, q.appID = s, s.expect(q.answer)
	request := q.request
	request.ID = q.appID
	return func() { s.send(request, about) }
}

func (conn *connection) askHeld(s *session) {
	var deliveries []func()
	conn.u.g.mu.Lock()
	for _, q := range conn.held {
		deliveries = append(deliveries, q.ask(s, nil))
	}
	conn.held = nil
	conn.u.g.mu.Unlock()
	for _, deliver := range deliveries {
		deliver()
	}
}

// asks reports whether the server waits for this app. The caller holds gateway.mu.
func (conn *connection) asks(s *session) bool {
	for _, q := range conn.questions {
		if q.session == s {
			return true
		}
	}
	return false
}

// answer responds to the server, unless it has withdrawn the question.
func (q *question) answer(response mcp.Message) {
	conn, id := q.conn, key(q.request.ID)
	conn.u.g.mu.Lock()
	open := conn.questions[id] == q
	if open {
		delete(conn.questions, id)
		// The time that the user took is not the server's.
		for c := range conn.calls {
			c.extended = time.Now()
		}
	}
	conn.u.g.mu.Unlock()
	if open {
		response.ID = q.request.ID
		q.client.Respond(response)
	}
}

// withdraw drops a question that the server has cancelled.
func (conn *connection) withdraw(id json.RawMessage, cancellation mcp.Message) {
	conn.u.g.mu.Lock()
	q := conn.questions[key(id)]
	delete(conn.questions, key(id))
	if i := slices.Index(conn.held, q); i >= 0 {
		conn.held = slices.Delete(conn.held, i, i+1)
		conn.missedRoots = conn.missedRoots || q.request.Method == "roots/list"
	}
	conn.u.g.mu.Unlock()
	if q != nil && q.session != nil {
		q.session.retract(q.appID, cancellation.Params)
	}
}

// withdrawAll drops the questions of a server that has gone.
func (conn *connection) withdrawAll() {
	conn.u.g.mu.Lock()
	open := slices.Collect(maps.Values(conn.questions))
	conn.u.g.mu.Unlock()
	for _, q := range open {
		go conn.withdraw(q.request.ID, mcp.Message{})
	}
}
