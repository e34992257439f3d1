package reconcile

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/loadout/loadout/reconcile/launch"
	"github.com/loadout/loadout/spec"
)

// probesAtOnce keeps a large manifest from starting hundreds of processes together.
const probesAtOnce = 32

// Probe is what one connection to a server found.
type Probe struct {
	Tools       []string `json:"tools"`
	StartMillis int64    `json:"start_ms"`
	// Tokens is roughly what the tools' definitions take of a model's context.
	Tokens int `json:"tokens"`
	// Error is the cause of a failure, with the last lines of stderr.
	Error string `json:"error,omitempty"`
}

// Probe connects to every applied server of a status, and adds what it finds.
// It reports whether all of them answered.
func (r *Reconciler) Probe(ctx context.Context, status *Status) (healthy bool) {
	applied, err := launch.LocateFrom(r.Host, r.Dir, r.User, r.From)
	var servers map[string]*spec.Server
	if err == nil {
		servers, _ = applied.Everywhere() // Status has read the same file.
	}
	var failed atomic.Bool
	var group errgroup.Group
	group.SetLimit(probesAtOnce)
	for _, s := range status.Items {
		switch {
		case s.Address.Kind() != spec.KindServer || s.Item == nil || !s.Item.Enabled:
		case servers[s.Address.Name()] == nil:
			failed.Store(true)
			s.Reason += "\nnot probed, since it has not been applied"
		default:
			group.Go(func() error {
				if s.Probe = probe(ctx, applied, s.Address.Name()); s.Probe.Error != "" {
					failed.Store(true)
					s.needs(s.Probe.Error)
				}
				return nil
			})
		}
	}
	_ = group.Wait() // Failures are kept per server.
	return !failed.Load()
}

func probe(ctx context.Context, applied *launch.Applied, name string) *Probe {
	result, started := &Probe{Tools: []string{}}, time.Now()
	visit, err := applied.Visit(ctx, name)
	result.StartMillis = time.Since(started).Milliseconds()
	var tools []launch.Tool
	if err == nil {
		defer visit.Close()
		tools, err = visit.Tools(ctx)
	}
	if err != nil {
		result.Error = err.Error()
	}
	for _, tool := range tools {
		result.Tools = append(result.Tools, tool.Name)
	}
	result.Tokens = launch.Tokens(tools)
	return result
}
