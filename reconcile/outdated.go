package reconcile

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/loadout/loadout/catalog/resolve"
	"github.com/loadout/loadout/catalog/versions"
	"github.com/loadout/loadout/drivers/disk"
)

const updatesFormat = 1

// Outdated is what the sources say of every pin.
type Outdated struct {
	Format int                 `json:"format"`
	Items  []*versions.Finding `json:"items"`
}

// Failed reports whether a source could not be asked.
func (o *Outdated) Failed() bool {
	return slices.ContainsFunc(o.Items, func(f *versions.Finding) bool { return f.Failed })
}

// Newer reports whether any pin has an update.
func (o *Outdated) Newer() bool {
	return slices.ContainsFunc(o.Items, func(f *versions.Finding) bool { return f.State == versions.Newer })
}

// Outdated compares the pins of both locks with their sources. It writes only to the cache.
func (r *Reconciler) Outdated(ctx context.Context) (*Outdated, error) {
	return r.OutdatedWithin(ctx, versions.Bounds{})
}

// OutdatedWithin is Outdated for the best update within bounds, or with dates.
func (r *Reconciler) OutdatedWithin(ctx context.Context, bounds versions.Bounds) (*Outdated, error) {
	u := r.emptyRun(Options{}, new(disk.Tracker))
	defer u.close()
	resolver, err := u.loadPins(bounds)
	if err != nil {
		return nil, err
	}
	pins := resolver.Pins()
	resolver.Latest(ctx, pins, bounds)
	return &Outdated{Format: updatesFormat, Items: append([]*versions.Finding{}, pins...)}, ctx.Err()
}

// loadPins reads the manifest and its locks, and nothing of what is installed.
func (u *run) loadPins(bounds versions.Bounds) (_ *resolve.Resolver, err error) {
	var group errgroup.Group
	group.Go(u.readLocks)
	u.manifest, err = u.Manifest(u.files)
	if err = cmp.Or(err, group.Wait()); err != nil {
		return nil, err
	}
	if err := u.loadPolicy(); err != nil {
		return nil, err
	}
	resolver := u.resolver()
	resolver.Registry.Dates = bounds.NeedDates()
	return resolver, nil
}
