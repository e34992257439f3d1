package gateway

import (
	"runtime/debug"
	"sync"
	"time"

	"github.com/loadout/loadout/drivers/mcp"
)

const (
	largeMessage = 256 << 10
	settleTime   = time.Second
)

var trimmer = sync.OnceValue(func() *time.Timer { return time.AfterFunc(settleTime, debug.FreeOSMemory) })

// trimAfter gives memory back once large messages have stopped. An idle process
// collects no garbage, and every app window keeps one of these per server.
func trimAfter(m mcp.Message) {
	if len(m.Params)+len(m.Result) > largeMessage {
		trimmer().Reset(settleTime)
	}
}
