package mcp_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/loadout/loadout/drivers/mcp"
	"github.com/loadout/loadout/drivers/mcp/mcptest"
)

func TestMain(m *testing.M) {
	mcptest.Init()
	if len(os.Args) > 1 && os.Args[1] == "hold" {
		hold(os.Args[2:])
	}
	os.Exit(m.Run())
}

// hold is a process that keeps a connection until it is killed.
func hold(flags []string) {
	c, err := mcp.Connect(context.Background(), mcptest.Target(flags...), mcp.Options{})
	if err != nil {
		panic(err)
	}
	fmt.Println(c.PID())
	<-c.Done()
	os.Exit(1)
}

func connect(t testing.TB, target mcp.Target, options mcp.Options) *mcp.Client {
	t.Helper()
	c, err := mcp.Connect(t.Context(), target, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func serve(t testing.TB, handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server
}

func toolCall(name, arguments string) mcp.Message {
	params := fmt.Appendf(nil, `{"name":%q,"arguments":%s,"_meta":{"progressToken":"p"}}`, name, arguments)
	return mcp.Message{Method: "tools/call", Params: params}
}

func try(t testing.TB, c *mcp.Client, name, arguments string) (json.RawMessage, error) {
	return c.Call(t.Context(), "tools/call", toolCall(name, arguments).Params)
}

func call(t testing.TB, c *mcp.Client, name, arguments string) json.RawMessage {
	t.Helper()
	result, err := try(t, c, name, arguments)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return result
}

// start sends a call and gives the channel on which its failure, or nil, comes.
func start(c *mcp.Client, name, arguments string) (mcp.CallID, <-chan error) {
	done := make(chan error, 1)
	return c.Send(toolCall(name, arguments), func(_ mcp.Message, err error) { done <- err }), done
}

// inbox collects notifications.
type inbox chan mcp.Message

func newInbox() (inbox, mcp.Options) {
	in := make(inbox, 100)
	return in, mcp.Options{OnNotification: func(_ *mcp.Client, m mcp.Message) { in <- m }}
}

func (in inbox) next(t *testing.T, method string) mcp.Message {
	t.Helper()
	for {
		if m := await(t, in); m.Method == method {
			return m
		}
	}
}

const patience = 20 * time.Second

func await[T any](t *testing.T, events <-chan T) (event T) {
	t.Helper()
	select {
	case event = <-events:
	case <-time.After(patience):
		t.Fatal("nothing happened")
	}
	return event
}

// eventually watches for a change in another process, which sends no event.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	tick, limit := time.Tick(5*time.Millisecond), time.After(patience)
	for !holds() {
		select {
		case <-tick:
		case <-limit:
			t.Fatal("it never happened that " + what)
		}
	}
}

func lines(path string) []string {
	data, _ := os.ReadFile(path)
	return strings.Fields(string(data))
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *logBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
