package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/loadout/loadout/catalog/resolve"
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/launch"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

// autoUpdate takes updates by applying new pins, so that the lock and the apps
// change in one transaction, and goes back by applying the old ones. Its unit is
// a block of the manifest: an item, or a package with all its members.
type autoUpdate struct {
	// run is the plan before any update.
	*run
	found  *state.Updates
	blocks map[spec.Address][]*resolve.Finding
}

func (r *Reconciler) updateAutomatically(ctx context.Context, found *state.Updates, consent bool) error {
	unlock, err := r.Store().Lock(ctx, r.Progress)
	if err != nil {
		return err
	}
	defer unlock()
	u, err := r.newRun(ctx, Options{}, disk.Recall(r.memoryPath()))
	if err != nil {
		return err
	}
	defer u.close()
	if auto := u.manifest.Updates.Auto; auto != spec.AutoPatch && auto != spec.AutoMinor {
		return nil // The manifest changed during the check.
	}
	a := &autoUpdate{run: u, found: found, blocks: map[spec.Address][]*resolve.Finding{}}
	moved := a.choose(ctx, consent)
	if len(a.blocks) == 0 {
		return ctx.Err()
	}
	before := a.probeBlocks(ctx)
	if err := a.apply(ctx, "update", moved.Lock, moved.LocalLock); err != nil {
		return err
	}
	a.settle(ctx, before)
	// An update whose probe was interrupted goes back too, and is tried again later.
	if err := a.apply(context.WithoutCancel(ctx), "update undone", u.lock.pins, u.localLock.pins); err != nil {
		return fmt.Errorf("an update that failed its probe is still installed: %w; run loadout rollback%s", err, u.Flag())
	}
	return ctx.Err()
}

// blockOf is the manifest's block that an item comes from.
func blockOf(address spec.Address, packages []spec.Address) spec.Address {
	if len(packages) > 0 {
		return packages[0]
	}
	return address
}

func (u *run) blockOf(address spec.Address) spec.Address {
	for _, item := range []*spec.Item{u.items[address], u.applied[address]} {
		if item != nil {
			return blockOf(address, item.Packages)
		}
	}
	return address
}

func about(f *resolve.Finding) func(state.Update) bool {
	return func(update state.Update) bool { return update.Address == f.Address && update.Personal == f.Personal }
}

// hold notes why an update is not taken.
func (a *autoUpdate) hold(f *resolve.Finding, reason string) {
	if i := slices.IndexFunc(a.found.Newer, about(f)); i >= 0 {
		a.found.Newer[i].Reason = reason
	}
}

// choose fills blocks, and gives the locks with their pins moved.
func (a *autoUpdate) choose(ctx context.Context, consent bool) *resolve.Resolver {
	bounds := resolve.Bounds{MaxStep: resolve.Step(a.manifest.Updates.Auto)}
	if age := a.manifest.Updates.MinAge; age > 0 {
		bounds.Before = time.Now().Add(-age)
	}
	// Consent to an update is none to whatever else has changed in that block.
	pending := map[spec.Address]bool{}
	for _, change := range a.plan.Changes {
		pending[a.blockOf(change.Address)] = true
	}
	resolver := a.resolver()
	resolver.Registry.Dates = bounds.NeedDates()
	pins := slices.DeleteFunc(resolver.Pins(), func(f *resolve.Finding) bool {
		return !slices.ContainsFunc(a.found.Newer, about(f)) || a.objection(f, consent) != ""
	})
	resolver.Latest(ctx, pins, bounds)
	var moving []*resolve.Finding
	for _, f := range pins {
		stays, moves := a.judge(f, false, bounds)
		switch {
		case a.heldByRollback():
			a.hold(f, "you have rolled back")
		case pending[f.Root.Address]:
			a.hold(f, "it has other changes that are not applied")
		case stays.State == NotMoved:
			a.found.Failed = append(a.found.Failed, a.updateOf(f, stays.Reason))
		case !moves:
			a.hold(f, stays.Reason)
		case slices.ContainsFunc(a.found.RolledBack, func(back state.Update) bool { return about(f)(back) && back.To == f.Latest }):
			a.hold(f, f.Latest+" was rolled back")
		default:
			moving = append(moving, f)
		}
	}
	moved := resolver.Move(ctx, moving)
	for _, f := range moving {
		if moved[f].Done {
			a.blocks[f.Root.Address] = append(a.blocks[f.Root.Address], f)
		} else if moved[f].Refusal != "" {
			a.hold(f, f.Latest+" cannot be installed: "+moved[f].Refusal)
		}
	}
	return resolver
}

// apply installs the blocks at their pins in the given locks, and changes no other item.
func (a *autoUpdate) apply(ctx context.Context, cause string, lock, localLock spec.Lock) error {
	if len(a.blocks) == 0 {
		return nil
	}
	u, err := a.newRun(ctx, Options{
		Unattended: true, Updating: slices.Collect(maps.Keys(a.blocks)), Cause: cause, Pins: a.pinsIn(lock), LocalPins: a.pinsIn(localLock),
	}, disk.Recall(a.memoryPath()))
	if err != nil {
		return err
	}
	defer u.close()
	if !maps.EqualFunc(a.manifest.Sources, u.manifest.Sources, slices.Equal) {
		return ErrStale
	}
	for _, change := range u.plan.Changes {
		if block := u.blockOf(change.Address); change.Action.Stops() && a.blocks[block] != nil {
			// A block moves whole or not at all, and does not keep the others back.
			for _, f := range a.blocks[block] {
				a.found.Failed = append(a.found.Failed, a.updateOf(f, fmt.Sprintf("%s is stopped (%s): %s", change.Address, cause, change.Reason)))
			}
			delete(a.blocks, block)
			return a.apply(ctx, cause, lock, localLock)
		}
	}
	if !u.ownsLock() {
		u.lock.next, u.unsettled = u.lock.text, true
	}
	_, err = u.carryOut(ctx)
	return err
}

func (a *autoUpdate) pinsIn(lock spec.Lock) map[spec.Address]spec.Pin {
	pins := map[spec.Address]spec.Pin{}
	for address, locked := range lock {
		if a.blocks[blockOf(address, locked.Packages)] != nil {
			pins[address] = locked.Pin
		}
	}
	return pins
}

// probeBlocks gives the error, or "", of each server that the blocks had before the update and still have.
func (a *autoUpdate) probeBlocks(ctx context.Context) map[spec.Address]string {
	results := map[spec.Address]string{}
	applied, err := launch.Locate(a.Host, a.Dir, a.User)
	if err != nil {
		return results
	}
	servers, _ := applied.Everywhere() // The plan has read the same file.
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(probesAtOnce)
	for address, item := range a.items {
		if live(item) && item.Server != nil && servers[address.Name()] != nil && a.blocks[a.blockOf(address)] != nil {
			group.Go(func() error {
				result := probe(ctx, applied, address.Name())
				mu.Lock()
				defer mu.Unlock()
				results[address] = result.Error
				return nil
			})
		}
	}
	_ = group.Wait() // Failures are kept per server.
	return results
}

// settle probes the updated servers, records the outcomes, and leaves in blocks those that must go back.
func (a *autoUpdate) settle(ctx context.Context, before map[spec.Address]string) {
	broken := map[spec.Address]string{}
	for address, failure := range a.probeBlocks(ctx) {
		if earlier, probed := before[address]; failure != "" && probed && earlier == "" {
			broken[a.blockOf(address)] = fmt.Sprintf("%s failed its probe: %s", address, failure)
		}
	}
	for block, findings := range a.blocks {
		for _, f := range findings {
			switch {
			case broken[block] == "":
				a.found.Updated = append(a.found.Updated, a.updateOf(f, ""))
				a.found.Newer = slices.DeleteFunc(a.found.Newer, about(f))
				delete(a.blocks, block)
			case ctx.Err() == nil:
				a.found.RolledBack = append(a.found.RolledBack, a.updateOf(f, broken[block]))
				a.hold(f, f.Latest+" was rolled back")
			}
		}
	}
	slices.SortFunc(a.found.Updated, func(x, y state.Update) int { return cmp.Compare(x.Address, y.Address) })
}
