package gateway

import (
	"fmt"
	"sync"
	"time"

	"github.com/loadout/loadout/drivers/mcp"
	"github.com/loadout/loadout/reconcile/launch"
	"github.com/loadout/loadout/reconcile/state"
)

const (
	flushDelay = 100 * time.Millisecond
	// maxPending bounds the lines that wait for a stalled disk, for each server.
	maxPending = 1 << 20
)

// journal adds lines to the servers' logs without making a call wait for the disk.
type journal struct {
	store    state.Store
	flushing sync.Mutex

	mu      sync.Mutex
	pending map[string][]byte // by server; nil unless a flush is due
}

func (j *journal) add(server, format string, args ...any) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.pending == nil {
		j.pending = map[string][]byte{}
		time.AfterFunc(flushDelay, j.flush)
	}
	if lines := j.pending[server]; len(lines) < maxPending {
		j.pending[server] = launch.AppendLogLine(lines, format, args...)
	}
}

func (j *journal) flush() {
	j.flushing.Lock()
	defer j.flushing.Unlock()
	j.mu.Lock()
	pending := j.pending
	j.pending = nil
	j.mu.Unlock()
	for server, lines := range pending {
		_, _ = j.store.Log(server).Write(lines) // It never fails.
	}
}

// record logs how a tool call ended, once. An empty outcome is taken from the response.
func (c *call) record(outcome string, response mcp.Message) {
	if c.request.Method != "tools/call" || c.recorded.Swap(true) {
		return
	}
	c.g.mu.Lock()
	u, e, sent := c.u, c.tool, c.legs > 0
	c.g.mu.Unlock()
	if u == nil {
		return
	}
	switch {
	case outcome != "":
	case !sent:
		outcome = "refused"
	case response.Error != nil:
		outcome = "failed"
	case string(mcp.Lookup(response.Result, "isError")) == "true":
		outcome = "error"
	case c.modern && text(response.Result, "resultType") == "input_required":
		outcome = "asked for input"
	default:
		outcome = "ok"
	}
	tool := "an unknown tool"
	if e != nil {
		tool = fmt.Sprintf("%.80q", e.own)
	} else if !c.g.serving {
		tool = fmt.Sprintf("%.80q", text(c.request.Params, "name"))
	}
	took := time.Since(c.began).Round(10 * time.Microsecond)
	c.g.journal.add(u.name, "call of %s on server.%s: %s after %s", tool, u.name, outcome, took)
}
