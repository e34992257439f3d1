package listen

import (
	"context"
	"encoding/json"
	"net/http"
	"sync"
	"time"

	"github.com/loadout/loadout/drivers/mcp"
)

// lastWithBatches is the one revision in which a body may be an array of messages.
const lastWithBatches = "2025-03-26"

// session is a client of the legacy era.
type session struct {
	id string
	// life ends with the session.
	life context.Context
	stop context.CancelFunc
	// unprompted holds what belongs to no open POST, for the GET stream.
	unprompted *outbox

	// receiving is held for reading by whoever passes a message on, so that
	// none reaches a relay that is closed.
	receiving sync.RWMutex
	relay     relay

	mu        sync.Mutex
	open      map[string]exchange // by the client's id
	endStream context.CancelFunc

	// These are guarded by server.mu.
	users    int
	lastUsed time.Time
	expiry   *time.Timer
}

// exchange is the POST that waits for the response to a request.
type exchange struct {
	*outbox
	streams bool
}

// send routes a message of the gateway.
func (c *session) send(m mcp.Message, about json.RawMessage) {
	if m.IsResponse() {
		if x, open := c.takeOpen(m.ID); open {
			x.respond(m, http.StatusOK)
		}
		return
	}
	c.mu.Lock()
	x := c.open[string(about)]
	c.mu.Unlock()
	if x.streams {
		x.put(m)
	} else {
		c.unprompted.put(m)
	}
}

func (c *session) takeOpen(id json.RawMessage) (exchange, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	x, open := c.open[string(id)]
	delete(c.open, string(id))
	return x, open
}

// post passes messages on and answers the requests among them. In this era a
// client that hangs up has not cancelled, so its requests run on.
func (c *session) post(w http.ResponseWriter, r *http.Request, messages []mcp.Message, batch bool) {
	var ids []json.RawMessage
	for _, m := range messages {
		if m.IsRequest() {
			ids = append(ids, m.ID)
		}
	}
	x := exchange{newOutbox(ids...), takesEvents(r)}
	defer c.forget(x, messages)
	switch {
	case !c.receive(x, messages):
		refuseSession(w)
	case ids != nil:
		respond(w, r, x.outbox, batch)
	default:
		w.WriteHeader(http.StatusAccepted)
	}
}

// receive reports false if the session has ended.
func (c *session) receive(x exchange, messages []mcp.Message) bool {
	c.receiving.RLock()
	defer c.receiving.RUnlock()
	if c.life.Err() != nil {
		return false
	}
	for _, m := range messages {
		if m.IsRequest() && !c.admit(m.ID, x) {
			refusal := mcp.Failure(m.ID, mcp.CodeInvalidRequest, "this id belongs to a request that is still open")
			x.respond(refusal, http.StatusBadRequest)
			continue
		}
		c.relay.Receive(m)
		if m.Method == "notifications/cancelled" {
			// A cancelled request gets no response, so nothing else would end its POST.
			id := mcp.Lookup(m.Params, "requestId")
			if cancelled, open := c.takeOpen(id); open {
				cancelled.settle(id)
			}
		}
	}
	return true
}

func (c *session) admit(id json.RawMessage, x exchange) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, taken := c.open[string(id)]
	if !taken {
		c.open[string(id)] = x
	}
	return !taken
}

// forget lets go of a POST that has ended. The id of a request that runs on
// stays taken until its response, which nobody reads.
func (c *session) forget(x exchange, messages []mcp.Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range messages {
		if c.open[string(m.ID)] == x {
			c.open[string(m.ID)] = exchange{outbox: newOutbox()}
		}
	}
}

// stream serves the GET stream. A new one replaces the last, which may be dead unnoticed.
func (c *session) stream(w http.ResponseWriter, r *http.Request) {
	if !takesEvents(r) {
		refuse(w, http.StatusNotAcceptable, nil, mcp.CodeInvalidRequest, "GET needs Accept: "+eventsType)
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	c.mu.Lock()
	c.endStream()
	c.endStream = cancel
	c.mu.Unlock()
	beats := time.NewTicker(heartbeat)
	defer beats.Stop()
	for stream := (events{w: w}); ; {
		if messages, _ := c.unprompted.take(); !stream.write(messages) {
			return
		}
		select {
		case <-c.unprompted.wake:
		case <-beats.C:
		case <-ctx.Done():
			return
		}
	}
}

// close cancels what the client has left open, and ends its responses.
func (c *session) close() {
	c.stop()
	c.receiving.Lock()
	defer c.receiving.Unlock()
	c.relay.Close()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, x := range c.open {
		x.abort("the session has ended; the request may have taken effect")
	}
}
