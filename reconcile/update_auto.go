package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/loadout/loadout/catalog/versions"
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

// autoUpdate takes updates by applying new pins, so that the lock and the apps
// change in one transaction, and goes back by applying the old ones. Its unit is
// a block of the manifest: an item, or a package with all its members.
type autoUpdate struct {
	// run is the plan before anything is applied.
	*run
	found  *state.Updates
	trials map[spec.Address]*state.Trial
}

// updating runs do with the manifest locked and planned.
func (r *Reconciler) updating(ctx context.Context, found *state.Updates, do func(*autoUpdate) error) error {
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
	return do(&autoUpdate{run: u, found: found, trials: map[spec.Address]*state.Trial{}})
}

// take installs the updates that the manifest allows, and keeps those that pass their probe.
func (a *autoUpdate) take(ctx context.Context, consent bool) error {
	if auto := a.manifest.Updates.Auto; auto != spec.AutoPatch && auto != spec.AutoMinor {
		return nil // The manifest changed during the check.
	}
	if a.choose(ctx, consent); len(a.trials) == 0 {
		return ctx.Err()
	}
	for address, found := range a.probeServers(ctx, a.serversOnTrial()) {
		if trial := a.trials[a.blockOf(address)]; found.Error == "" {
			trial.Healthy = append(trial.Healthy, address)
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err := a.Store().SaveTrials(a.trials); err != nil {
		return err
	}
	if err := a.apply(ctx, "update", func(t *state.Trial) state.Pins { return t.After }); err != nil {
		return err
	}
	return a.giveVerdicts(ctx, nil)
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

// pinName tells the pins of the two locks apart.
type pinName struct {
	address  spec.Address
	personal bool
}

func byPin(updates []state.Update) map[pinName]*state.Update {
	indexed := map[pinName]*state.Update{}
	for i, update := range updates {
		indexed[pinName{update.Address, update.Personal}] = &updates[i]
	}
	return indexed
}

// choose fills trials.
func (a *autoUpdate) choose(ctx context.Context, consent bool) {
	bounds := versions.Bounds{MaxStep: versions.Step(a.manifest.Updates.Auto)}
	if age := a.manifest.Updates.MinAge; age > 0 {
		bounds.Before = time.Now().Add(-age)
	}
	// Consent to an update is none to whatever else has changed in that block.
	pending := map[spec.Address]bool{}
	for _, change := range a.plan.Changes {
		pending[a.blockOf(change.Address)] = true
	}
	newer, rolledBack := byPin(a.found.Newer), map[state.Update]bool{}
	for _, back := range a.found.RolledBack {
		rolledBack[state.Update{Address: back.Address, Personal: back.Personal, To: back.To}] = true
	}
	hold := func(f *versions.Finding, reason string) { newer[pinName{f.Address, f.Personal}].Reason = reason }
	objection, heldByRollback := a.objections(consent), a.heldByRollback()
	resolver := a.resolver()
	resolver.Registry.Dates = bounds.NeedDates()
	pins := slices.DeleteFunc(resolver.Pins(), func(f *versions.Finding) bool {
		return newer[pinName{f.Address, f.Personal}] == nil || objection(f) != ""
	})
	resolver.Latest(ctx, pins, bounds)
	var moving []*versions.Finding
	for _, f := range pins {
		stays, moves := a.judge(f, false, bounds)
		switch {
		case heldByRollback:
			hold(f, "you have rolled back")
		case pending[f.Root.Address]:
			hold(f, "it has other changes that are not applied")
		case stays.State == NotMoved:
			a.found.Failed = append(a.found.Failed, a.updateOf(f, stays.Reason))
		case !moves:
			hold(f, stays.Reason)
		case rolledBack[state.Update{Address: f.Address, Personal: f.Personal, To: f.Latest}]:
			hold(f, f.Latest+" was rolled back")
		default:
			moving = append(moving, f)
		}
	}
	moved := resolver.Move(ctx, moving)
	before, after := pinsByBlock(a.lock.pins, a.localLock.pins), pinsByBlock(resolver.Lock, resolver.LocalLock)
	for _, f := range moving {
		if block := f.Root.Address; moved[f].Done {
			trial := cmp.Or(a.trials[block], &state.Trial{Before: before[block], After: after[block]})
			trial.Updates, a.trials[block] = append(trial.Updates, a.updateOf(f, "")), trial
		} else if moved[f].Refusal != "" {
			hold(f, f.Latest+" cannot be installed: "+moved[f].Refusal)
		}
	}
}

func newPins() state.Pins {
	return state.Pins{Shared: map[spec.Address]spec.Pin{}, Local: map[spec.Address]spec.Pin{}}
}

func pinsByBlock(shared, local spec.Lock) map[spec.Address]state.Pins {
	blocks := map[spec.Address]state.Pins{}
	of := func(address spec.Address, locked spec.Locked) state.Pins {
		block := blockOf(address, locked.Packages)
		if blocks[block].Shared == nil {
			blocks[block] = newPins()
		}
		return blocks[block]
	}
	for address, locked := range shared {
		of(address, locked).Shared[address] = locked.Pin
	}
	for address, locked := range local {
		of(address, locked).Local[address] = locked.Pin
	}
	return blocks
}

// apply installs the blocks on trial at the pins that pick gives, and changes no
// other item. A block that cannot be installed has failed, and leaves the trials.
func (a *autoUpdate) apply(ctx context.Context, cause string, pick func(*state.Trial) state.Pins) error {
	if len(a.trials) == 0 {
		return nil
	}
	pins := newPins()
	for _, trial := range a.trials {
		maps.Copy(pins.Shared, pick(trial).Shared)
		maps.Copy(pins.Local, pick(trial).Local)
	}
	u, err := a.newRun(ctx, Options{
		Unattended: true, Updating: slices.Collect(maps.Keys(a.trials)), Cause: cause, Pins: pins.Shared, LocalPins: pins.Local,
	}, disk.Recall(a.memoryPath()))
	if err != nil {
		return err
	}
	defer u.close()
	if !maps.EqualFunc(a.manifest.Sources, u.manifest.Sources, slices.Equal) {
		return ErrStale
	}
	// A block moves whole or not at all, and does not keep the others back.
	count := len(a.trials)
	for _, change := range u.plan.Changes {
		if block := u.blockOf(change.Address); change.Action.Stops() && a.trials[block] != nil {
			a.fail(u, a.trials[block], fmt.Sprintf("%s is stopped (%s): %s", change.Address, cause, change.Reason))
			delete(a.trials, block)
		}
	}
	if len(a.trials) < count {
		return a.apply(ctx, cause, pick)
	}
	if !u.ownsLock() {
		u.lock.next, u.unsettled = u.lock.text, true
	}
	_, err = u.carryOut(ctx)
	return err
}

// fail reports a trial's updates for as long as their pins are those that now has.
func (a *autoUpdate) fail(now *run, trial *state.Trial, reason string) {
	for _, update := range trial.Updates {
		update.Reason, update.Revision = reason, now.lockOf(update.Personal)[update.Address].Pin.Revision()
		a.found.Failed = append(a.found.Failed, update)
	}
}
