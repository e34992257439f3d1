package reconcile

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/loadout/loadout/catalog/registry"
	"github.com/loadout/loadout/catalog/resolve"
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/edit"
	"github.com/loadout/loadout/drivers/source"
	"github.com/loadout/loadout/drivers/worktree"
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
	// Unattended blocks whatever the user has not approved before.
	Unattended bool `json:"-"`
	// Updating, with Unattended, lists the only items and packages that may change.
	Updating []spec.Address `json:"-"`
	// Rollback, if set, is the generation to go back to.
	Rollback int `json:"-"`
	// Cause and Revision go into the history, where they are not those of a plain apply.
	Cause, Revision string `json:"-"`
	// Pins and LocalPins take the place of those in the two locks.
	Pins      map[spec.Address]spec.Pin `json:"pins,omitempty"`
	LocalPins map[spec.Address]spec.Pin `json:"local_pins,omitempty"`

	// tracking, if set, is handed the tracker of each run, also of one that fails.
	tracking func(*disk.Tracker)
}

// run is one pass through the pipeline, up to the plan.
type run struct {
	*Reconciler
	Options
	files   *disk.Tracker
	sources *source.Store
	content *state.Content

	manifest        *spec.Manifest
	lock, localLock lockFile
	imports         []state.Import
	inventory       *state.Inventory
	definitions     *state.Definitions
	journal         *state.Journal
	guard           guard

	// items is what is wanted, and applied what the last apply left.
	items, applied map[spec.Address]*spec.Item
	resources      []*resource
	// shared holds the files that have slots inside them, by real path.
	shared  map[string]*sharedFile
	sharing sync.Mutex
	names   disk.Names
	// appFiles counts the shared files, and the whole files that have been read.
	appFiles edit.Budget
	// undone lists the takeovers that a rollback goes back past.
	undone []state.Takeover
	// stillOn says why apps load an item that is off.
	stillOn map[spec.Address][]string

	// These remember what has been looked up, by its name or folder.
	trees                  map[string]*worktree.Tree
	programs, interpreters map[string]string
	around                 *neighbourhood
	// variables names the environment variables that the plan depends on, and
	// unsettled says that it also depends on something that cannot be watched.
	variables map[string]bool
	unsettled bool

	rendered *rendering
	warned   map[string]bool
	plan     *plan.Plan
	next     outcome
}

// newRun computes a plan. The caller closes the run.
func (r *Reconciler) newRun(ctx context.Context, options Options, memory disk.Memory) (*run, error) {
	u := r.emptyRun(options, memory.Tracker())
	err := u.load()
	if err == nil && u.Rollback != 0 {
		err = u.recall()
	} else if err == nil {
		err = u.resolve(ctx)
	}
	if err == nil {
		u.rendered = u.render()
		err = u.rendered.tooLarge()
	}
	if err == nil {
		u.gather(u.rendered)
		u.observe()
		u.findLeftovers()
		u.inherit()
		u.diff()
		if u.Unattended {
			u.holdBack()
		}
		u.conclude(u.rendered)
		u.conceal()
		err = cmp.Or(cmp.Or(ctx.Err(), u.checkLocks()), u.gitFailure())
	}
	if err != nil {
		u.close()
		return nil, err
	}
	return u, nil
}

func (r *Reconciler) emptyRun(options Options, files *disk.Tracker) *run {
	options.Frozen = options.Frozen || r.From != ""
	if options.tracking != nil {
		options.tracking(files)
	}
	return &run{
		Reconciler: r, Options: options, files: files,
		sources: &source.Store{Host: r.Host, Offline: r.Offline, Progress: r.Progress},
		content: r.Store().Content(r.Host),
		plan:    &plan.Plan{Format: plan.Format, Changes: []plan.Change{}, Warnings: []string{}},
		trees:   map[string]*worktree.Tree{}, programs: map[string]string{}, interpreters: map[string]string{},
		variables: map[string]bool{}, warned: map[string]bool{},
		shared: map[string]*sharedFile{}, names: disk.Names{Files: files}, stillOn: map[spec.Address][]string{},
		next: outcome{staying: map[spec.Address]bool{}},
	}
}

func (u *run) hasLocal() bool { return u.manifest.Sources[spec.LocalFile] != nil }

// consults notes that the plan depends on any variable at the start of a path.
func (u *run) consults(path string) {
	if name, _, _, ok := spec.PathVariable(path); ok {
		u.variables[name] = true
	}
}

func (u *run) close() {
	_ = u.sources.Close()
	u.content.Close()
}

func (u *run) load() error {
	var manifestErr error
	var group errgroup.Group
	group.Go(u.readLocks)
	group.Go(func() (err error) {
		store := u.Store()
		if u.inventory, err = store.Inventory(u.files); err != nil {
			return err
		}
		if u.definitions, err = store.Definitions(u.files); err != nil {
			return err
		}
		if u.imports, err = store.Imports(u.files); err != nil {
			return err
		}
		u.journal, err = store.Journal(u.files)
		return err
	})
	if u.manifest = (&spec.Manifest{}); !u.Destroy && u.Rollback == 0 {
		u.manifest, manifestErr = u.Manifest(u.files)
	}
	if manifestErr == nil {
		manifestErr = u.loadPolicy()
	}
	if err := cmp.Or(manifestErr, group.Wait()); err != nil {
		return err
	}
	u.followWorkspaces()
	return nil
}

func (u *run) resolve(ctx context.Context) error {
	u.applied = byAddress(u.inventory.Items)
	items, err := u.resolver().Resolve(ctx)
	u.items = byAddress(items)
	return err
}

func (u *run) resolver() *resolve.Resolver {
	resolver := &resolve.Resolver{
		Manifest: u.manifest, Lock: withPins(u.lock.pins, u.Pins), LocalLock: withPins(u.localLock.pins, u.LocalPins),
		Dir: u.Dir, Boundary: u.boundary(u.files),
		Files: u.files, Store: u.sources,
		Registry: &registry.Client{Host: u.Host, Offline: u.sources.Offline, Progress: u.Progress}, Frozen: u.Frozen, Followed: u.From != "", Applied: u.applied,
	}
	resolver.Registry.Files = u.files
	for _, name := range registry.Variables {
		u.variables[name] = true
	}
	if len(u.guard.policies) > 0 {
		resolver.Guard, resolver.Signers = &u.guard, u.guard.policies.Signers()
	}
	// Only git can vouch that a local manifest did not arrive with the project.
	if u.files.Repository(u.Dir) == "" {
		resolver.LocalBoundary = resolver.Boundary
	}
	return resolver
}

func withPins(lock spec.Lock, pins map[spec.Address]spec.Pin) spec.Lock {
	lock = maps.Clone(lock)
	for address, pin := range pins {
		lock[address] = spec.Locked{Pin: pin, Packages: lock[address].Packages}
	}
	return lock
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
