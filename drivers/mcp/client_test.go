package mcp_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/loadout/loadout/drivers/mcp"
	"github.com/loadout/loadout/drivers/mcp/mcptest"
	"github.com/loadout/loadout/spec"
)

// way is one way to reach a server.
type way struct {
	transport spec.Transport
	era       mcp.Era
	flags     []string
}

func (w way) target(t *testing.T, flags ...string) mcp.Target {
	flags = append(append(flags, w.flags...), "-era", string(w.era))
	if w.transport == spec.Stdio {
		return mcptest.Target(flags...)
	}
	// No transport is named, so SSE is found by falling back.
	return mcp.Target{URL: serve(t, mcptest.Handler(flags...)).URL + "/" + string(w.transport)}
}

func everyWay(t *testing.T, test func(*testing.T, way)) {
	for _, w := range []way{
		{spec.Stdio, mcp.Legacy, nil},
		{spec.Stdio, mcp.Modern, nil},
		{spec.Stdio, mcp.Legacy, []string{"-sdk"}},
		{spec.Stdio, mcp.Modern, []string{"-sdk"}},
		{spec.HTTP, mcp.Legacy, nil},
		{spec.HTTP, mcp.Modern, nil},
		{spec.SSE, mcp.Legacy, nil},
	} {
		t.Run(fmt.Sprint(w), func(t *testing.T) {
			t.Parallel()
			test(t, w)
		})
	}
}

func TestHandshakeFindsTheEraWhateverIsPreferred(t *testing.T) {
	everyWay(t, func(t *testing.T, w way) {
		for _, preferred := range []string{"", "2025-06-18", mcp.LatestModern, "2099-01-01"} {
			c := connect(t, w.target(t), mcp.Options{Version: preferred})
			equal(t, "era", c.Era(), w.era)
			equal(t, "transport", c.Transport(), w.transport)
			equal(t, "the server's view", mcptest.Text(call(t, c, "era", `{}`)), string(w.era))
			equal(t, "name", string(mcp.Lookup(c.Info(), "name")), `"mcptest"`)
			equal(t, "instructions", c.Instructions(), "A server for tests.")
			equal(t, "capability", string(mcp.Lookup(c.Capabilities(), "tools", "listChanged")), "true")
			equal(t, "ping", c.Ping(t.Context()), nil)
			if w.era == mcp.Legacy && preferred == "2025-06-18" {
				equal(t, "version", c.Version(), preferred)
			}
		}
	})
}

func TestPayloadsPassUnchanged(t *testing.T) {
	everyWay(t, func(t *testing.T, w way) {
		c := connect(t, w.target(t), mcp.Options{})
		for _, arguments := range []string{
			`{"n":9007199254740993,"z":1.50,"a":{"unknown":[null]}}`,
			`{"big":"` + strings.Repeat(`line\n`, 200_000) + `"}`,
		} {
			if got := mcp.Lookup(call(t, c, "echo", arguments), "structuredContent"); string(got) != arguments {
				t.Errorf("got %.80s, want %.80s", got, arguments)
			}
		}
		equal(t, "indented arguments", mcptest.Text(call(t, c, "echo", "{\r\n \"text\": \"hi\"\n}")), "hi")
	})
}

func TestConcurrentCallsGetTheirOwnReplies(t *testing.T) {
	everyWay(t, func(t *testing.T, w way) {
		c := connect(t, w.target(t), mcp.Options{})
		var calls sync.WaitGroup
		for i := range 24 {
			calls.Go(func() {
				arguments := fmt.Sprintf(`{"i":%d,"pad":"%s"}`, i, strings.Repeat("x", i%3*50_000))
				result, err := try(t, c, "echo", arguments)
				equal(t, "error", err, nil)
				equal(t, "reply", string(mcp.Lookup(result, "structuredContent", "i")), strconv.Itoa(i))
			})
		}
		calls.Wait()
	})
}

func TestAnErrorLeavesTheConnectionUp(t *testing.T) {
	everyWay(t, func(t *testing.T, w way) {
		c := connect(t, w.target(t), mcp.Options{})
		_, err := try(t, c, "absent", `{}`)
		if failure, ok := errors.AsType[*mcp.Error](err); !ok || failure.Code != mcp.CodeInvalidParams {
			t.Errorf("got %v", err)
		}
		_, err = try(t, c, "echo", `{`)
		equal(t, "broken arguments", errors.Is(err, mcp.ErrMalformed), true)
		call(t, c, "echo", `{}`)
	})
}

func TestProgressAndCancellation(t *testing.T) {
	everyWay(t, func(t *testing.T, w way) {
		in, options := newInbox()
		c := connect(t, w.target(t), options)
		file := filepath.Join(t.TempDir(), "cancelled")
		id, done := start(c, "hang", fmt.Sprintf(`{"file":%s}`, mcp.Quote(file)))
		progress := in.next(t, "notifications/progress")
		if w.transport == spec.HTTP {
			equal(t, "the call it belongs to", progress.During, id)
		}
		equal(t, "first cancel", c.Cancel(id, "enough"), true)
		equal(t, "second cancel", c.Cancel(id, ""), false)
		eventually(t, "the server stopped", func() bool { return len(lines(file)) == 1 })
		call(t, c, "echo", `{}`)
		equal(t, "callbacks", len(done), 0)
	})
}

func TestCloseFailsOpenCallsAsUnknownAndLaterOnesAsUndelivered(t *testing.T) {
	everyWay(t, func(t *testing.T, w way) {
		in, options := newInbox()
		c := connect(t, w.target(t), options)
		_, done := start(c, "sleep", `{"ms":1000}`)
		in.next(t, "notifications/progress")
		c.Close()
		if err := await(t, done); !errors.Is(err, mcp.ErrClosed) || errors.Is(err, mcp.ErrUndelivered) {
			t.Errorf("open call: %v", err)
		}
		_, err := try(t, c, "echo", `{}`)
		equal(t, "later call", errors.Is(err, mcp.ErrUndelivered), true)
	})
}

func TestChangesAreAnnounced(t *testing.T) {
	everyWay(t, func(t *testing.T, w way) {
		in, options := newInbox()
		c := connect(t, w.target(t), options)
		call(t, c, "grow", `{}`)
		changed := await(t, in)
		equal(t, "method", changed.Method, "notifications/tools/list_changed")
		equal(t, "our subscription shows", strings.Contains(string(changed.Params), "subscriptionId"), false)

		equal(t, "subscribe", c.Subscribe(t.Context(), "test://greeting"), nil)
		call(t, c, "touch", `{}`)
		equal(t, "uri", string(mcp.Lookup(in.next(t, "notifications/resources/updated").Params, "uri")), `"test://greeting"`)
		equal(t, "unsubscribe", c.Unsubscribe(t.Context(), "test://greeting"), nil)
	})
}

func TestTheServersQuestionsReachTheCaller(t *testing.T) {
	everyWay(t, func(t *testing.T, w way) {
		const answer = `{"action":"accept","content":{"name":"Ada"}}`
		c := connect(t, w.target(t), mcp.Options{
			Capabilities: []byte(`{"elicitation":{"form":{}}}`),
			OnRequest:    func(c *mcp.Client, m mcp.Message) { c.Respond(mcp.Message{ID: m.ID, Result: []byte(answer)}) },
		})
		result := call(t, c, "elicit", `{}`)
		if w.era == mcp.Modern {
			equal(t, "question", string(mcp.Lookup(result, "inputRequests", "question", "method")), `"elicitation/create"`)
			var err error
			params := []byte(`{"name":"elicit","requestState":"asked","inputResponses":{"question":` + answer + `}}`)
			result, err = c.Call(t.Context(), "tools/call", params)
			equal(t, "error", err, nil)
		}
		equal(t, "answer", mcptest.Text(result), answer)
	})
}

func TestAQuestionWithoutAHandlerIsRefused(t *testing.T) {
	c := connect(t, mcptest.Target("-era", "legacy"), mcp.Options{})
	equal(t, "failed", string(mcp.Lookup(call(t, c, "sample", `{}`), "isError")), "true")
}

func TestListFollowsPages(t *testing.T) {
	everyWay(t, func(t *testing.T, w way) {
		whole, err := connect(t, w.target(t), mcp.Options{}).List(t.Context(), "tools/list", "tools")
		equal(t, "error", err, nil)
		paging := connect(t, w.target(t, "-page", "4", "-tools", "5"), mcp.Options{})
		paged, err := paging.List(t.Context(), "tools/list", "tools")
		equal(t, "error", err, nil)
		equal(t, "tools", len(paged), len(whole)+5)
	})
}

func TestListStopsAtARepeatingCursor(t *testing.T) {
	_, err := connect(t, mcptest.Target("-loop"), mcp.Options{}).List(t.Context(), "tools/list", "tools")
	equal(t, "refused", strings.Contains(fmt.Sprint(err), "never end"), true)
}

func TestModernRequestsKeepTheCallersMeta(t *testing.T) {
	c := connect(t, mcptest.Target(), mcp.Options{})
	result, err := c.Call(t.Context(), "tools/call",
		fmt.Appendf(nil, `{"name":"params","_meta":{"mine":1,%q:{"roots":{}},%q:"old"}}`,
			mcp.MetaClientCapabilities, mcp.MetaProtocolVersion))
	equal(t, "error", err, nil)
	meta := mcp.Lookup(result, "structuredContent", "_meta")
	equal(t, "own key", string(mcp.Lookup(meta, "mine")), "1")
	equal(t, "capabilities", string(mcp.Lookup(meta, mcp.MetaClientCapabilities)), `{"roots":{}}`)
	equal(t, "version", string(mcp.Lookup(meta, mcp.MetaProtocolVersion)), `"`+mcp.LatestModern+`"`)
	equal(t, "client", string(mcp.Lookup(meta, mcp.MetaClientInfo, "name")), `"loadout"`)
}

func BenchmarkCall(b *testing.B) {
	for _, era := range []string{"legacy", "modern"} {
		for _, size := range []int{16, 1 << 20} {
			b.Run(fmt.Sprintf("%s/%d", era, size), func(b *testing.B) {
				c := connect(b, mcptest.Target("-era", era), mcp.Options{})
				request := toolCall("echo", `{"text":"`+strings.Repeat("x", size)+`"}`)
				done := make(chan error, 1)
				b.ReportAllocs()
				for b.Loop() {
					c.Send(request, func(_ mcp.Message, err error) { done <- err })
					if err := <-done; err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
