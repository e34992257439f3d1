package gateway

import (
	"encoding/json"
	"maps"
	"time"

	"github.com/loadout/loadout/drivers/mcp"
)

// windDown is how long a server is taken to work on after a cancellation, which
// it never confirms.
const windDown = 10 * time.Second

// attribution is what a shared connection remembers in order to tell whose a
// message of the server is. It is guarded by Gateway.mu.
type attribution struct {
	cancelled map[*Session]time.Time // when each app last cancelled a call
	links     map[string]*Session    // by elicitationId
}

// caller finds the call that a shared server's message belongs to. Only
// streamable HTTP says which. Elsewhere all that the server works on must be one
// app's, and the message is doubtful if not. The caller holds Gateway.mu.
func (conn *connection) caller(m mcp.Message) (found *call, doubtful bool) {
	for c := range conn.calls {
		switch {
		case m.During != 0 && c.id == m.During:
			return c, false
		case m.During != 0 && c.id != 0, listKey(c.request.Method) != "":
		case found == nil:
			found = c
		case c.session != found.session:
			doubtful = true
		case c.canPose() && (!found.canPose() || c.sent.After(found.sent)):
			found = c
		}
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
	if listKey(c.request.Method) != "" {
		return
	}
	if conn.cancelled == nil {
		conn.cancelled = map[*Session]time.Time{}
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
	if conn.links == nil || len(conn.links) >= maxQuestions {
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
