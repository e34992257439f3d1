package versions

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/loadout/loadout/catalog/registry"
	"github.com/loadout/loadout/spec"
)

// ErrOffline is the answer for a source that a registry would have to be asked about.
var ErrOffline = errors.New("only the registry knows what is out now; run the command without --offline")

// Releases compares pins with the releases of a package in npm or PyPI.
type Releases struct {
	Registry *registry.Client
	// Server has the runner's arguments and variables, which may name another index.
	Server spec.Server
	Bounds Bounds
}

// Latest completes the finding for a pinned release of p.
func (r Releases) Latest(ctx context.Context, f *Finding, p spec.Package) error {
	switch {
	case p.Registry == spec.OCI && strings.Contains(p.Name, "@"):
		f.FixedByDigest("the image")
		return nil
	case p.Registry == spec.OCI:
		f.unknown("images are not checked; the tag is at " + f.where("source"))
		return nil
	case r.Registry.Offline:
		return ErrOffline
	}
	p.RunnerEnv = r.Server.Env
	if r.Server.Package.RunnerArgs != nil {
		p.RunnerArgs = r.Server.Package.RunnerArgs
	}
	have := cmp.Or(f.Pin.Release, p.Version)
	later := func(a, b string) bool { return registry.Compare(p.Registry, a, b) > 0 }
	best, err := r.Registry.Resolve(ctx, p)
	if err != nil {
		return err
	}
	f.Current, f.Latest = have, have
	switch {
	case later(best.Version, have):
		chosen, ok := r.Registry.ResolveAmong(ctx, p, func(c registry.Release) bool {
			return later(c.Version, have) && !later(c.Version, best.Version) && (c.Deprecated == "" || c == best) &&
				r.Bounds.objection(stepBetween(have, c.Version), c.Published) == ""
		})
		if !ok {
			chosen = best
		}
		next := spec.Pin{Source: f.Pin.Source, Release: chosen.Version, Definition: f.Pin.Definition}
		f.offer(next, stepBetween(have, chosen.Version), chosen.Published, r.Bounds)
	case later(have, best.Version):
		f.note("the registry now prefers the older %s", best.Version)
	case best.Deprecated != "":
		f.note("%s is deprecated: %s", have, best.Deprecated)
	}
	if p.Version != "" {
		p.Version = ""
		newest, err := r.Registry.Resolve(ctx, p)
		if err == nil && later(newest.Version, best.Version) && later(newest.Version, have) {
			f.beyond(newest.Version)
		}
	}
	return nil
}
