package gateway

import (
	"cmp"
	linked "container/list"
	"encoding/json"
	"maps"
	"time"

	"github.com/loadout/loadout/drivers/mcp"
)

// windDown is how long a server is taken to work on after a cancellation, which
// it never confirms.
const windDown = 10 * time.Second

// maxGuesses is how many of the latest calls a message that names none is tried
// against, so that its cost does not grow with the number of open calls.
const maxGuesses = 256

// attribution is what a connection remembers in order to tell which app a message of
// the server is for. It is guarded by Gateway.mu, which its methods' callers hold.
type attribution struct {
	calls     linked.List            // of the open calls, newest first
	working   map[*Session]int       // counts each app's open calls, other than requests for a list
	cancelled map[*Session]time.Time // when each app last cancelled a call
	links     map[string]*Session    // by elicitationId
}

func (conn *connection) newestFirst(yield func(*call) bool) {
	for element := conn.calls.Front(); element != nil; element = element.Next() {
		if !yield(element.Value.(*call)) {
			return
		}
	}
}

// count adds a call to those of its app, or takes it away.
func (conn *connection) count(c *call, change int) {
	if c.lists() {
		return
	}
	conn.working[c.session] += change
	if conn.working[c.session] == 0 {
		delete(conn.working, c.session)
	}
}

// callBehind finds the call that a message of the server belongs to. Only streamable
// HTTP says which; elsewhere it is taken to be the latest that fits.
func (conn *connection) callBehind(m mcp.Message, fits func(*call) bool) (found *call) {
	tried := 0
	for c := range conn.newestFirst {
		if fits(c) {
			if m.During == 0 || c.id == m.During {
				return c
			}
			found = cmp.Or(found, c)
		}
		tried++
		if tried == maxGuesses && m.During == 0 {
			break
		}
	}
	return found
}

// caller finds the call behind a message of a server that several apps share. Where the server
// does not say which call it is, the message is doubtful unless all open calls are one app's.
func (conn *connection) caller(m mcp.Message) (found *call, doubtful bool) {
	// A call has no id until it has been sent, and an answer may come sooner.
	possible := func(c *call) bool { return !c.lists() && (m.During == 0 || c.id == 0) }
	if m.During == 0 {
		doubtful = len(conn.working) > 1
	} else {
		for c := range conn.newestFirst {
			if c.id == m.During {
				return c, false
			}
			if possible(c) {
				found = cmp.Or(found, c)
				doubtful = doubtful || c.session != found.session
			}
		}
	}
	found = conn.callBehind(m, func(c *call) bool { return possible(c) && c.dialog.canAsk() })
	if found == nil {
		found = conn.callBehind(m, possible)
	}
	for s, at := range conn.cancelled {
		doubtful = doubtful || m.During == 0 && found != nil && s != found.session && time.Since(at) < windDown
	}
	if doubtful {
		return nil, true
	}
	return found, false
}

// noteCancelled records that the server may still work for an app that has no
// call open. The caller holds Gateway.mu.
func (conn *connection) noteCancelled(c *call) {
	if c.lists() {
		return
	}
	maps.DeleteFunc(conn.cancelled, func(_ *Session, at time.Time) bool { return time.Since(at) >= windDown })
	conn.cancelled[c.session] = time.Now()
}

// noteLink records which app is to hear that the visit of a link is complete.
// The modern era has no such notification.
func (conn *connection) noteLink(c *call, link json.RawMessage) {
	id := text(link, "elicitationId")
	if id == "" || c.modern {
		return
	}
	c.g.mu.Lock()
	defer c.g.mu.Unlock()
	// A server need never say that a visit is complete.
	if len(conn.links) >= maxQuestions {
		conn.links = map[string]*Session{}
	}
	conn.links[id] = c.session
}

func (conn *connection) onLinkVisited(m mcp.Message) {
	g, id := conn.u.g, text(m.Params, "elicitationId")
	g.mu.Lock()
	s := conn.links[id]
	delete(conn.links, id)
	open := g.sessions[s]
	g.mu.Unlock()
	if open {
		s.notify(m, nil)
	}
}
