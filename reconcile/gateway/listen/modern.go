package listen

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/loadout/loadout/drivers/mcp"
)

// postModern serves a request of the modern era in a session of its own, which
// ends, and so cancels the request, when the client closes the response.
func (s *server) postModern(w http.ResponseWriter, r *http.Request, m mcp.Message) {
	if !m.IsRequest() {
		// Without a session there is nothing that a notification or response could refer to.
		w.WriteHeader(http.StatusAccepted)
		return
	}
	if refusal, refused := s.check(r, m); refused {
		writeJSON(w, statusOf(refusal), refusal.Encode())
		return
	}
	listens, streams := m.Method == "subscriptions/listen", takesEvents(r)
	if listens && !streams {
		refuse(w, http.StatusNotAcceptable, m.ID, mcp.CodeInvalidRequest, "subscriptions/listen needs Accept: "+eventsType)
		return
	}
	o := newOutbox(m.ID)
	session := s.open(func(out mcp.Message, about json.RawMessage) {
		switch {
		case out.IsResponse():
			if m.Method == "tools/list" && out.Error == nil {
				s.headers.Learn(out.Result)
			}
			o.respond(out, statusOf(out))
		case streams && (about != nil || listens && mcp.Lookup(out.Params, "_meta", mcp.MetaSubscriptionID) != nil):
			o.put(out)
		}
	})
	defer session.Close()
	session.Receive(m)
	respond(w, r, o, false)
	if listens {
		params, _ := mcp.SetMember(nil, "requestId", m.ID) // Nil is an object.
		session.Receive(mcp.Message{Method: "notifications/cancelled", Params: params})
	}
}

// check refuses a request that does not describe its client, or whose headers
// say something other than its body.
func (s *server) check(r *http.Request, m mcp.Message) (refusal mcp.Message, refused bool) {
	version, claimed := r.Header.Get(versionHeader), claimedVersion(m)
	capabilities := mcp.Lookup(m.Params, "_meta", mcp.MetaClientCapabilities)
	switch {
	case claimed != "" && claimed != version:
		const reason = "the MCP-Protocol-Version header is missing, or differs from the version in _meta"
		return mcp.Failure(m.ID, mcp.CodeHeaderMismatch, reason), true
	case mcp.EraOf(version) == "":
		return mcp.UnsupportedVersion(m.ID, version), true
	case claimed == "":
		return mcp.Failure(m.ID, mcp.CodeInvalidParams, "_meta needs "+mcp.MetaProtocolVersion), true
	case capabilities == nil || capabilities[0] != '{':
		return mcp.Failure(m.ID, mcp.CodeInvalidParams, "_meta needs the object "+mcp.MetaClientCapabilities), true
	}
	if err := s.headers.Check(r.Header, m); err != nil {
		return mcp.Failure(m.ID, mcp.CodeHeaderMismatch, err.Error()), true
	}
	switch m.Method {
	case "initialize", "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe":
		return mcp.Failure(m.ID, mcp.CodeMethodNotFound, m.Method+" is not part of revision "+version), true
	}
	return mcp.Message{}, false
}

// statusOf gives the HTTP status that the modern era ties to a response.
func statusOf(response mcp.Message) int {
	if failure, failed := errors.AsType[*mcp.Error](response.Err()); failed {
		switch failure.Code {
		case mcp.CodeMethodNotFound:
			return http.StatusNotFound
		case mcp.CodeInvalidParams, mcp.CodeHeaderMismatch, mcp.CodeMissingCapability, mcp.CodeUnsupportedVersion:
			return http.StatusBadRequest
		}
	}
	return http.StatusOK
}
