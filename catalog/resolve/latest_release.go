package resolve

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/loadout/loadout/catalog"
	"github.com/loadout/loadout/catalog/registry"
	"github.com/loadout/loadout/drivers/source"
	"github.com/loadout/loadout/spec"
)

var errOnlyOnline = errors.New("only the registry knows what is out now; run the command without --offline")

// latestRelease compares the pinned release of p with what its registry has.
func (r *Resolver) latestRelease(ctx context.Context, f *Finding, p spec.Package, bounds Bounds) error {
	switch {
	case p.Registry == spec.OCI && strings.Contains(p.Name, "@"):
		f.note("the image is fixed by its digest; for another, edit %s", f.place("source"))
		return nil
	case p.Registry == spec.OCI:
		f.unknown("images are not checked; the tag is at " + f.place("source"))
		return nil
	case r.Registry.Offline:
		return errOnlyOnline
	}
	p = r.withRunner(f.Address, p)
	have := cmp.Or(f.pin.Release, p.Version)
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
				bounds.objection(stepBetween(have, c.Version), c.Published) == ""
		})
		if !ok {
			chosen = best
		}
		next := spec.Pin{Source: f.pin.Source, Release: chosen.Version, Definition: f.pin.Definition}
		f.offer(next, stepBetween(have, chosen.Version), chosen.Published, bounds)
	case later(have, best.Version):
		f.note("the registry now prefers the older %s", best.Version)
	case best.Deprecated != "":
		f.note("%s is deprecated: %s", have, best.Deprecated)
	}
	if p.Version != "" {
		p.Version = ""
		if newest, err := r.Registry.Resolve(ctx, p); err == nil && later(newest.Version, best.Version) && later(newest.Version, have) {
			f.beyond(newest.Version)
		}
	}
	return nil
}

// latestInCatalog never offers what an older loadout has in place of a newer one's pin.
func (r *Resolver) latestInCatalog(ctx context.Context, f *Finding, bounds Bounds) error {
	const ahead = "a newer loadout pinned it; upgrade loadout"
	entry, err := catalog.Find(f.Address.Kind(), f.pin.Name())
	if err != nil {
		return err
	}
	next := spec.Pin{Source: f.pin.Source}
	if f.pin.Definition == nil {
		next.Release = catalog.Revision(entry)
		have, _ := strconv.Atoi(f.pin.Release)
		if offered, _ := strconv.Atoi(next.Release); offered > have {
			f.offer(next, Unversioned, time.Time{}, bounds)
		} else if offered < have {
			f.unknown(ahead)
		}
		return nil
	}
	have, offered := f.pin.Definition.Package, entry.Server.Package
	order := 0
	if have.Source() == offered.Source() && have.Version != "" && offered.Version != "" {
		order = registry.Compare(have.Registry, offered.Version, have.Version)
	}
	if order < 0 {
		f.unknown(ahead)
		return nil
	}
	// The manifest may choose the release for itself.
	if f.pin.Release != "" || f.pin.Version != "" && !have.IsZero() {
		p := have
		p.Version = cmp.Or(f.pin.Version, p.Version)
		if err := r.latestRelease(ctx, f, p, bounds); err != nil {
			return err
		}
		order = 0
	}
	switch {
	case f.pin.Definition.Digest() == entry.Server.Digest():
	case f.State == Newer && !bounds.Narrow() && have.Source() == offered.Source():
		f.next.Definition = &entry.Server
	case f.State != Newer:
		step := Unversioned
		if order > 0 {
			step = stepBetween(have.Version, offered.Version)
		}
		if next.Definition = &entry.Server; have.Source() == offered.Source() && f.pin.Version != "" {
			next.Release = f.next.Release
		}
		f.Current = revisionName(f.pin)
		f.offer(next, step, time.Time{}, bounds)
	}
	return nil
}

// latestEntry goes by the version that the registry lists, whatever that entry points to.
func (r *Resolver) latestEntry(ctx context.Context, f *Finding, bounds Bounds) error {
	if r.Registry.Offline {
		return errOnlyOnline
	}
	declared, have := f.pin.Source, f.pin.Listed
	best, err := r.latestInRegistry(ctx, f, declared)
	if err != nil {
		return err
	}
	// A version of no known form differs, which is all that can be told.
	older := func(a, b string) bool {
		first, second := source.TagVersion(a), source.TagVersion(b)
		return first != nil && second != nil && first.LessThan(second)
	}
	if older(best, have) {
		f.note("the registry now prefers the older %s", best)
	} else if best != have {
		f.offer(spec.Pin{Source: declared, Listed: best}, stepBetween(have, best), time.Time{}, bounds)
	}
	if declared.Version != "" {
		declared.Version = ""
		if newest, err := r.latestInRegistry(ctx, f, declared); err == nil && older(best, newest) && older(have, newest) {
			f.beyond(newest)
		}
	}
	return nil
}
