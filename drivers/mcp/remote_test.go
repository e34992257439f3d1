package mcp_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/loadout/loadout/drivers/mcp"
	"github.com/loadout/loadout/drivers/mcp/mcptest"
	"github.com/loadout/loadout/spec"
)

// swappable is a server whose behaviour a test replaces.
type swappable struct {
	current atomic.Pointer[http.HandlerFunc]
}

func (s *swappable) set(handler http.HandlerFunc)                     { s.current.Store(&handler) }
func (s *swappable) ServeHTTP(w http.ResponseWriter, r *http.Request) { (*s.current.Load())(w, r) }

func connectSwappable(t *testing.T, flags ...string) (*mcp.Client, *swappable, http.HandlerFunc) {
	server, original := &swappable{}, mcptest.Handler(flags...).ServeHTTP
	server.set(original)
	return connect(t, mcp.Target{URL: serve(t, server).URL + "/mcp?key=hush"}, mcp.Options{}), server, original
}

func TestARestartedServerEndsTheSession(t *testing.T) {
	for name, restarted := range map[string]http.HandlerFunc{
		"404": mcptest.Handler().ServeHTTP,
		"400": func(w http.ResponseWriter, _ *http.Request) {
			refusal := `{"jsonrpc":"2.0","error":{"code":-32000,"message":"Bad Request: No valid session ID provided"}}`
			http.Error(w, refusal, http.StatusBadRequest)
		},
	} {
		c, server, _ := connectSwappable(t, "-era", "legacy")
		server.set(restarted)
		_, err := try(t, c, "echo", `{}`)
		equal(t, name+" undelivered", errors.Is(err, mcp.ErrUndelivered), true)
		equal(t, name+" cause", c.Err(), mcp.ErrSessionGone)
	}
}

func TestARefusedConnectionIsUndelivered(t *testing.T) {
	server := serve(t, mcptest.Handler("-json"))
	server.Config.SetKeepAlivesEnabled(false)
	c := connect(t, mcp.Target{URL: server.URL + "/mcp?key=hush"}, mcp.Options{})
	server.Close()
	_, err := try(t, c, "echo", `{}`)
	equal(t, "undelivered", errors.Is(err, mcp.ErrUndelivered), true)
	equal(t, "shows the query", strings.Contains(err.Error(), "hush"), false)
	await(t, c.Done())
}

func TestACallThatMayHaveArrivedIsSentOnceAndFailsAlone(t *testing.T) {
	typed := func(kind, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", kind)
			fmt.Fprint(w, body)
		}
	}
	for name, fault := range map[string]http.HandlerFunc{
		"hang-up":      func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"502":          func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
		"303":          http.RedirectHandler("/done?key=hush", http.StatusSeeOther).ServeHTTP,
		"HTML":         typed("text/html", "<p>hush"),
		"broken JSON":  typed("application/json", `{"hush`),
		"empty stream": typed("text/event-stream", ": hush\n\n"),
	} {
		t.Run(name, func(t *testing.T) {
			c, server, original := connectSwappable(t, "-era", "legacy")
			var arrived atomic.Int32
			server.set(func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodPost {
					arrived.Add(1)
				}
				fault(w, r)
			})
			_, err := try(t, c, "echo", `{}`)
			if err == nil || errors.Is(err, mcp.ErrUndelivered) || strings.Contains(err.Error(), "hush") {
				t.Errorf("got %v", err)
			}
			equal(t, "requests", arrived.Load(), 1)
			server.set(original)
			call(t, c, "echo", `{}`)
		})
	}
}

func TestACutResponseIsResumed(t *testing.T) {
	c, server, _ := connectSwappable(t, "-era", "legacy")
	var id atomic.Value
	server.set(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		body, _ := io.ReadAll(r.Body)
		if r.Method == http.MethodPost {
			id.Store(string(mcp.Lookup(body, "id")))
			fmt.Fprint(w, "id: first\nretry: 1\ndata:\n\n")
		} else if r.Header.Get("Last-Event-ID") == "first" && r.Header.Get("Mcp-Session-Id") != "" {
			fmt.Fprintf(w, "data: {\"jsonrpc\":\"2.0\",\"id\":%s,\"result\":{\"resumed\":true}}\n\n", id.Load())
		}
	})
	equal(t, "result", string(call(t, c, "echo", `{}`)), `{"resumed":true}`)
}

func TestAnEndlessResponseIsRefused(t *testing.T) {
	c, server, _ := connectSwappable(t, "-era", "legacy")
	server.set(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		for chunk := make([]byte, 1<<20); r.Method == http.MethodPost; {
			if _, err := w.Write(chunk); err != nil {
				return
			}
		}
	})
	_, err := try(t, c, "echo", `{}`)
	equal(t, "cause", err, mcp.ErrTooLarge)
}

func TestCloseEndsTheSession(t *testing.T) {
	c, server, original := connectSwappable(t, "-era", "legacy")
	deleted := make(chan string, 1)
	server.set(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodDelete {
			deleted <- r.Header.Get("Mcp-Protocol-Version")
		}
		original(w, r)
	})
	c.Close()
	equal(t, "version", await(t, deleted), mcp.LatestLegacy)
}

func TestMarkedArgumentsAreMirrored(t *testing.T) {
	c, server, original := connectSwappable(t, "-json")
	sent := make(chan string, 10)
	server.set(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Name") == "region" {
			sent <- r.Header.Get("Mcp-Param-Region")
		}
		original(w, r)
	})
	headers := map[string]string{`{"region":"eu"}`: "eu", `{"region":"Köln"}`: "=?base64?S8O2bG4=?=", `{}`: ""}
	for arguments, want := range headers {
		call(t, c, "region", arguments)
		equal(t, arguments, await(t, sent), want)
	}
}

func TestAToolWithAnInvalidMarkIsLeftOut(t *testing.T) {
	c, server, _ := connectSwappable(t)
	server.set(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":{"tools":[{"name":"good"},
			{"name":"bad","inputSchema":{"properties":{"a":{"type":"string","x-mcp-header":"two words"}}}}]}}`,
			mcp.Lookup(body, "id"))
	})
	tools, err := c.List(t.Context(), "tools/list", "tools")
	equal(t, "error", err, nil)
	equal(t, "tools", string(mcp.Array(tools)), `[{"name":"good"}]`)
}

// tokens is an Authorizer that starts with a stale token.
type tokens struct {
	renewed  string // "" if the user must log in
	refusals atomic.Int32
}

func (a *tokens) Header(context.Context) (string, error) {
	if a.refusals.Load() == 0 {
		return "Bearer stale", nil
	}
	return a.renewed, nil
}

func (a *tokens) Refused(_ context.Context, sent string, response *http.Response) error {
	a.refusals.Add(1)
	if a.renewed == "" || sent != "Bearer stale" || response.Header.Get("WWW-Authenticate") == "" {
		return fmt.Errorf("no token: %w", mcp.ErrSignIn)
	}
	return nil
}

func TestSignIn(t *testing.T) {
	inner := mcptest.Handler()
	server := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer fresh" {
			w.Header().Set("WWW-Authenticate", "Bearer")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		inner.ServeHTTP(w, r)
	}))
	for _, transport := range []spec.Transport{spec.HTTP, spec.SSE} {
		target := mcp.Target{URL: server.URL + "/" + string(transport), Transport: transport}
		for _, auth := range []mcp.Authorizer{nil, &tokens{}, &tokens{renewed: "Bearer wrong"}} {
			target.Auth = auth
			_, err := mcp.Connect(t.Context(), target, mcp.Options{})
			equal(t, "must sign in", errors.Is(err, mcp.ErrSignIn), true)
		}
		auth := &tokens{renewed: "Bearer fresh"}
		target.Auth = auth
		call(t, connect(t, target, mcp.Options{}), "echo", `{}`)
		equal(t, "refusals", auth.refusals.Load(), 1)

		target.Auth, target.Headers = nil, map[string]string{"authorization": "Bearer fresh"}
		call(t, connect(t, target, mcp.Options{}), "echo", `{}`)
	}
}

func TestNothingFollowsToAnotherOrigin(t *testing.T) {
	other := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("the other origin was contacted")
	}))
	mux := http.NewServeMux()
	mux.Handle("/away", http.RedirectHandler(other.URL+"/?key=hush", http.StatusTemporaryRedirect))
	mux.Handle("/moved", http.RedirectHandler("/mcp", http.StatusPermanentRedirect))
	mux.Handle("/mcp", mcptest.Handler())
	mux.HandleFunc("GET /sse", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "event: endpoint\ndata: %s/?key=hush\n\n", other.URL)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	server := serve(t, mux)
	for _, path := range []string{"/away", "/sse"} {
		target := mcp.Target{URL: server.URL + path, Headers: map[string]string{"X-Key": "hush"}}
		_, err := mcp.Connect(t.Context(), target, mcp.Options{})
		if text := fmt.Sprint(err); !strings.Contains(text, "another origin") || strings.Contains(text, "hush") {
			t.Errorf("%s: %v", path, err)
		}
	}
	call(t, connect(t, mcp.Target{URL: server.URL + "/moved"}, mcp.Options{}), "echo", `{}`)
}

func TestBadTargetsDoNotShowTheirSecrets(t *testing.T) {
	server := serve(t, http.NotFoundHandler())
	for _, target := range []mcp.Target{
		{URL: "htp://host/?key=hush"},
		{URL: "http://\x00/?key=hush"},
		{URL: server.URL + "/?key=hush"},
		{URL: server.URL, Headers: map[string]string{"X-Key": "hush\n"}},
	} {
		if _, err := mcp.Connect(t.Context(), target, mcp.Options{}); err == nil || strings.Contains(err.Error(), "hush") {
			t.Errorf("got %v", err)
		}
	}
}

// chatty puts events that are no messages after each one of a stream.
type chatty struct{ http.ResponseWriter }

func (c chatty) Write(p []byte) (int, error) {
	defer fmt.Fprint(c.ResponseWriter, "event: ping\ndata:\n\nevent: ping\ndata: alive\n\n")
	return c.ResponseWriter.Write(p)
}

func (c chatty) Flush() { c.ResponseWriter.(http.Flusher).Flush() }

func TestAnSSESessionOutlivesItsContextAndEndsWithItsStream(t *testing.T) {
	inner := mcptest.Handler()
	server := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { inner.ServeHTTP(chatty{w}, r) }))
	ctx, cancel := context.WithCancel(t.Context())
	c, err := mcp.Connect(ctx, mcp.Target{URL: server.URL + "/sse", Transport: spec.SSE}, mcp.Options{})
	cancel()
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	call(t, c, "echo", `{}`)
	server.CloseClientConnections()
	await(t, c.Done())
}

// An encoder on the way would drop the spaces.
func TestArgumentsArePostedAsTheyAre(t *testing.T) {
	const arguments = `{ "a": [ 1 ] }`
	for _, era := range []string{"legacy", "modern"} {
		c, server, original := connectSwappable(t, "-era", era)
		server.set(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if bytes.Contains(body, []byte("tools/call")) && !bytes.Contains(body, []byte(arguments)) {
				t.Errorf("%s: posted %s", era, body)
			}
			r.Body = io.NopCloser(bytes.NewReader(body))
			original(w, r)
		})
		if _, err := c.Call(t.Context(), "tools/call", []byte(`{"name":"echo","arguments":`+arguments+`}`)); err != nil {
			t.Errorf("%s: %v", era, err)
		}
	}
}

func TestAReplyThatDoesNotAnswerFailsItsCall(t *testing.T) {
	const (
		asJSON, asEvents = "application/json", "text/event-stream"
		failure          = `{"jsonrpc":"2.0","id":99999,"error":{"code":-32600,"message":"no"}}`
		note             = `{"jsonrpc":"2.0","method":"notifications/message","params":{}}`
		// resumable asks the client to wait for an hour, and then to ask for the rest.
		resumable = "id: 1\nretry: 3600000\n"
	)
	for name, c := range map[string]struct{ eras, kind, body string }{
		"an error for another id": {"legacy modern", asJSON, failure},
		"a result for another id": {"legacy modern", asJSON, `{"jsonrpc":"2.0","id":"other","result":{}}`},
		"a null id":               {"legacy modern", asJSON, strings.Replace(failure, "99999", "null", 1)},
		"a notification":          {"legacy modern", asJSON, note},
		"a request":               {"legacy modern", asJSON + "; charset=utf-8", `{"jsonrpc":"2.0","id":7,"method":"ping"}`},
		"an event for another id": {"legacy modern", asEvents, "data: " + failure + "\n\n"},
		"the same, resumable":     {"legacy modern", asEvents, resumable + "data: " + failure + "\n\n"},
		"events with no response": {"legacy modern", asEvents, "data: " + note + "\n\n"},
		"an era with no resuming": {"modern", asEvents, resumable + "data: " + note + "\n\n"},
	} {
		for era := range strings.FieldsSeq(c.eras) {
			t.Run(era+", "+name, func(t *testing.T) {
				client, server, original := connectSwappable(t, "-era", era)
				call(t, client, "echo", `{}`)
				server.set(func(w http.ResponseWriter, _ *http.Request) {
					w.Header().Set("Content-Type", c.kind)
					fmt.Fprint(w, c.body)
				})
				_, failed := start(client, "echo", `{}`)
				if err := await(t, failed); err == nil || errors.Is(err, mcp.ErrUndelivered) {
					t.Errorf("got %v", err)
				}
				server.set(original)
				call(t, client, "echo", `{}`)
			})
		}
	}
}

func TestAReplyNeverAnswersAnotherCall(t *testing.T) {
	c, server, _ := connectSwappable(t, "-era", "legacy")
	first, release := make(chan string, 1), make(chan struct{})
	server.set(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		body, _ := io.ReadAll(r.Body)
		if bytes.Contains(body, []byte("second")) {
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"error":{"code":1,"message":"for the second"}}`, <-first)
		} else if bytes.Contains(body, []byte("first")) {
			first <- string(mcp.Lookup(body, "id"))
			select {
			case <-release:
			case <-r.Context().Done():
			}
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":{}}`, mcp.Lookup(body, "id"))
		}
	})
	_, slow := start(c, "first", `{}`)
	_, misanswered := start(c, "second", `{}`)
	equal(t, "the second fails", await(t, misanswered) != nil, true)
	close(release)
	equal(t, "the first", await(t, slow), nil)
}
