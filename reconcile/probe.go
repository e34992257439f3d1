package reconcile

import (
	"context"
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
	var items []*ItemStatus
	var addresses []spec.Address
	for _, s := range status.Items {
		if s.Address.Kind() == spec.KindServer && s.Item != nil && s.Item.Enabled {
			items, addresses = append(items, s), append(addresses, s.Address)
		}
	}
	probes := r.probeServers(ctx, addresses)
	healthy = true
	for _, s := range items {
		if s.Probe = probes[s.Address]; s.Probe == nil {
			s.Reason += "\nnot probed, since it has not been applied"
		} else if s.Probe.Error != "" {
			s.needs(s.Probe.Error)
		}
		healthy = healthy && s.Probe != nil && s.Probe.Error == ""
	}
	return healthy
}

// probeServers connects to those of some servers that are applied.
func (r *Reconciler) probeServers(ctx context.Context, addresses []spec.Address) map[spec.Address]*Probe {
	probes := map[spec.Address]*Probe{}
	applied, err := launch.LocateFrom(r.Host, r.Dir, r.User, r.From)
	if err != nil {
		return probes
	}
	servers, _ := applied.Everywhere() // The caller's plan has read the same file.
	var group errgroup.Group
	group.SetLimit(probesAtOnce)
	for _, address := range addresses {
		if servers[address.Name()] != nil {
			result := new(Probe)
			probes[address] = result
			group.Go(func() error { *result = probe(ctx, applied, address.Name()); return nil })
		}
	}
	_ = group.Wait() // Failures are kept per server.
	return probes
}

func probe(ctx context.Context, applied *launch.Applied, name string) Probe {
	result, started := Probe{Tools: []string{}}, time.Now()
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
