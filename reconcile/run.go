package reconcile

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/loadout/loadout/catalog/registry"
	"github.com/loadout/loadout/catalog/resolve"
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/source"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

// Options say what a plan is for.
type Options struct {
	// Frozen takes every pin from the lock, and leaves the lock alone.
	Frozen bool `json:"frozen,omitempty"`
	// Force overwrites conflicts, and backs them up.
	Force bool `json:"force,omitempty"`
	// Destroy removes everything that loadout installed, and keeps the pins.
	Destroy bool `json:"-"`
	// Pins are used where the lock has none that fits, in place of a look at the source.
	Pins map[spec.Address]spec.Pin `json:"pins,omitempty"`
}

// run is one pass through the pipeline, up to the plan.
type run struct {
	*Reconciler
	Options
	files   *disk.Tracker
	sources *source.Store

	manifest    *spec.Manifest
	lock        spec.Lock
	lockText    []byte
	inventory   *state.Inventory
	definitions *state.Definitions
	journal     *state.Journal

	// items is what is wanted, and applied what the last apply left.
	items, applied map[spec.Address]*spec.Item
	resources      []*resource
	// shared holds the files that have slots inside them, by real path.
	shared map[string]*sharedFile

	plan *plan.Plan
	next outcome
}

// newRun computes a plan. The caller closes the run.
func (r *Reconciler) newRun(ctx context.Context, options Options, memory disk.Memory) (*run, error) {
	u := &run{
		Reconciler: r, Options: options, files: memory.Tracker(),
		sources: &source.Store{Host: r.Host, Offline: r.Offline, Progress: r.Progress},
		plan:    &plan.Plan{Format: plan.Format, Changes: []plan.Change{}, Warnings: []string{}},
	}
	err := u.load()
	if err == nil {
		err = u.resolve(ctx)
	}
	if err == nil {
		u.gather(u.render())
		u.observe()
		u.diff()
		u.conclude()
		err = ctx.Err()
	}
	if err != nil {
		u.close()
		return nil, err
	}
	return u, nil
}

func (u *run) close() { _ = u.sources.Close() }

func (u *run) load() error {
	var manifestErr error
	var group errgroup.Group
	group.Go(func() (err error) {
		u.lock, u.lockText, err = u.Reconciler.lock(u.files)
		return err
	})
	group.Go(func() (err error) {
		store := u.Store()
		if u.inventory, err = store.Inventory(u.files); err != nil {
			return err
		}
		if u.definitions, err = store.Definitions(u.files); err != nil {
			return err
		}
		u.journal, err = store.Journal(u.files)
		return err
	})
	if u.manifest = (&spec.Manifest{}); !u.Destroy {
		u.manifest, manifestErr = u.Manifest(u.files)
	}
	return cmp.Or(manifestErr, group.Wait())
}

func (u *run) resolve(ctx context.Context) error {
	u.applied = byAddress(u.inventory.Items)
	pins := maps.Clone(u.lock)
	for address, pin := range u.Pins {
		if pins[address].Pin.Source != pin.Source {
			pins[address] = spec.Locked{Pin: pin}
		}
	}
	resolver := resolve.Resolver{
		Manifest: u.manifest, Lock: pins, Dir: u.Dir, Boundary: u.boundary(u.files),
		Files: u.files, Store: u.sources,
		Registry: &registry.Client{Host: u.Host, Offline: u.sources.Offline, Progress: u.Progress}, Frozen: u.Frozen, Applied: u.applied,
	}
	items, err := resolver.Resolve(ctx)
	u.items = byAddress(items)
	return err
}

func byAddress(items []*spec.Item) map[spec.Address]*spec.Item {
	indexed := make(map[spec.Address]*spec.Item, len(items))
	for _, item := range items {
		indexed[item.Address] = item
	}
	return indexed
}

func sortedItems(items map[spec.Address]*spec.Item) []*spec.Item {
	return slices.SortedFunc(maps.Values(items), func(a, b *spec.Item) int { return cmp.Compare(a.Address, b.Address) })
}

// live reports whether an item is to be in the apps.
func live(item *spec.Item) bool { return item != nil && item.Enabled && item.Failure == "" }
