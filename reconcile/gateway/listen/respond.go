package listen

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/loadout/loadout/drivers/mcp"
)

const (
	jsonType   = "application/json"
	eventsType = "text/event-stream"

	// heartbeat is well within the time after which HTTP clients give up on silence.
	heartbeat = 15 * time.Second
	// stallLimit is how long a client may take to read one message.
	stallLimit = time.Minute
)

func refuse(w http.ResponseWriter, status int, id json.RawMessage, code int64, reason string) {
	writeJSON(w, status, mcp.Failure(id, code, reason).Encode())
}

func writeJSON(w http.ResponseWriter, status int, data []byte) {
	w.Header().Set("Content-Type", jsonType)
	w.Header().Set("Content-Length", strconv.Itoa(len(data)))
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(stallLimit))
	w.WriteHeader(status)
	_, _ = w.Write(data) // Nobody is left to tell of a failure.
}

// takesEvents reports whether the client can read an event stream.
func takesEvents(r *http.Request) bool {
	accept := strings.ToLower(strings.Join(r.Header["Accept"], ","))
	return accept == "" || strings.Contains(accept, eventsType) ||
		strings.Contains(accept, "*/*") || strings.Contains(accept, "text/*")
}

// events writes an event stream, which begins with the first write.
type events struct {
	w     http.ResponseWriter
	begun bool
}

// write sends the messages, or a comment if there are none, and reports whether the client took them.
func (e *events) write(messages []outgoing) bool {
	if !e.begun {
		e.begun = true
		e.w.Header().Set("Content-Type", eventsType)
		e.w.Header().Set("Cache-Control", "no-cache")
	}
	// A failed write fails all that follow, so the flush tells of it.
	control := http.NewResponseController(e.w)
	_ = control.SetWriteDeadline(time.Now().Add(stallLimit))
	if len(messages) == 0 {
		_, _ = io.WriteString(e.w, ":\n\n")
	}
	for _, m := range messages {
		_, _ = io.WriteString(e.w, "event: message\ndata: ")
		_, _ = e.w.Write(m.data)
		_, _ = io.WriteString(e.w, "\n\n")
	}
	return control.Flush() == nil
}

// respond writes what comes to the outbox until every request is settled: as
// plain JSON if one response is all there is, and else as events. It returns
// early if the client goes.
func respond(w http.ResponseWriter, r *http.Request, o *outbox, batch bool) {
	stream := events{w: w}
	var beats <-chan time.Time
	if takesEvents(r) {
		ticker := time.NewTicker(heartbeat)
		defer ticker.Stop()
		beats = ticker.C
	}
	var held []outgoing
	for {
		select {
		case <-o.wake:
		case <-beats:
		case <-r.Context().Done():
			// Either the client has gone, or loadout is stopping and the client is told so.
			o.abort("loadout is stopping; the request may have taken effect")
		}
		messages, settled := o.take()
		if beats == nil {
			held = append(held, messages...)
			if settled {
				writeResponses(w, held, batch)
				return
			}
			continue
		}
		if settled && !stream.begun && !batch && len(messages) == 1 && messages[0].status != 0 {
			writeResponses(w, messages, false)
			return
		}
		if !stream.write(messages) || settled {
			return
		}
	}
}

func writeResponses(w http.ResponseWriter, responses []outgoing, batch bool) {
	switch {
	case len(responses) == 0:
		w.WriteHeader(http.StatusAccepted)
	case batch:
		var parts []json.RawMessage
		for _, response := range responses {
			parts = append(parts, response.data)
		}
		writeJSON(w, http.StatusOK, mcp.Array(parts))
	default:
		writeJSON(w, responses[0].status, responses[0].data)
	}
}
