package listen

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/loadout/loadout/drivers/mcp"
)

const (
	// idleLimit ends a session that has neither a request nor a stream open.
	idleLimit = time.Hour
	// maxSessions bounds the sessions that are left behind by clients that never end theirs.
	maxSessions = 1024
)

// initialize opens a session. At the limit, the one that has been idle longest makes room.
func (s *server) initialize(w http.ResponseWriter, r *http.Request, m mcp.Message) {
	c := &session{id: rand.Text(), unprompted: newOutbox(), open: map[string]exchange{}, endStream: func() {}, users: 1}
	c.life, c.stop = context.WithCancel(context.Background())
	c.relay = s.open(c.send)
	s.mu.Lock()
	s.sessions[c.id] = c
	var surplus *session
	if len(s.sessions) > maxSessions {
		surplus = c
		for _, other := range s.sessions {
			if other.users == 0 && (surplus == c || other.lastUsed.Before(surplus.lastUsed)) {
				surplus = other
			}
		}
		s.remove(surplus)
	}
	s.mu.Unlock()
	if surplus != nil {
		surplus.close()
	}
	if surplus == c {
		reason := fmt.Sprintf("%d sessions are in use, which is the limit; close a client", maxSessions)
		refuse(w, http.StatusServiceUnavailable, m.ID, mcp.CodeInternal, reason)
		return
	}
	defer s.release(c)
	w.Header().Set(sessionHeader, c.id)
	c.post(w, r, []mcp.Message{m}, false)
}

// inSession calls serve with the session that the request names, or refuses the request.
func (s *server) inSession(w http.ResponseWriter, r *http.Request, id json.RawMessage, serve func(*session)) {
	name := r.Header.Get(sessionHeader)
	if version := r.Header.Get(versionHeader); version != "" && mcp.EraOf(version) == "" {
		writeJSON(w, http.StatusBadRequest, mcp.UnsupportedVersion(id, version).Encode())
		return
	}
	if name == "" {
		const reason = "send initialize first, and then the " + sessionHeader + " header that it gives"
		refuse(w, http.StatusBadRequest, id, mcp.CodeInvalidRequest, reason)
		return
	}
	s.mu.Lock()
	c := s.sessions[name]
	if c != nil {
		c.users++
	}
	s.mu.Unlock()
	if c == nil {
		refuseSession(w)
		return
	}
	defer s.release(c)
	serve(c)
}

// refuseSession sends no JSON-RPC error, which clients would take for the
// request's own failure and not for the end of the session.
func refuseSession(w http.ResponseWriter) {
	http.Error(w, "this session is unknown or has ended; send initialize again", http.StatusNotFound)
}

func (s *server) release(c *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c.users--
	c.lastUsed = time.Now()
	switch {
	case c.users > 0 || s.sessions[c.id] != c:
	case c.expiry == nil:
		c.expiry = time.AfterFunc(idleLimit, func() { s.expire(c) })
	default:
		c.expiry.Reset(idleLimit)
	}
}

func (s *server) expire(c *session) {
	s.mu.Lock()
	expired := c.users == 0 && time.Since(c.lastUsed) >= idleLimit && s.remove(c)
	s.mu.Unlock()
	if expired {
		c.close()
	}
}

func (s *server) end(c *session) {
	s.mu.Lock()
	removed := s.remove(c)
	s.mu.Unlock()
	if removed {
		c.close()
	}
}

// remove reports whether the session was there, and so is the caller's to close. The caller holds mu.
func (s *server) remove(c *session) bool {
	if c.expiry != nil {
		c.expiry.Stop()
	}
	present := s.sessions[c.id] == c
	delete(s.sessions, c.id)
	return present
}

func (s *server) endSessions() {
	s.mu.Lock()
	all := slices.Collect(maps.Values(s.sessions))
	s.mu.Unlock()
	for _, c := range all {
		s.end(c)
	}
}
