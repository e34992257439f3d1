package reconcile

import (
	"maps"
	"slices"

	"github.com/loadout/loadout/drivers/edit"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

// outcome is what state and the lock hold once the plan is applied. An item
// that is stopped keeps all that it had.
type outcome struct {
	stopped     map[spec.Address]bool
	inventory   *state.Inventory
	definitions *state.Definitions
	lock        spec.Lock
	lockText    []byte
	lockChanges bool
	// writes are the resources to act on.
	writes []*resource
}

func (u *run) conclude() {
	next := &u.next
	*next = outcome{
		stopped:     map[spec.Address]bool{},
		inventory:   &state.Inventory{Dir: u.Dir, Traces: u.traces()},
		definitions: &state.Definitions{Dir: u.Dir, Servers: map[string]*spec.Server{}},
		lock:        spec.Lock{},
	}
	items := maps.Clone(u.items)
	for _, address := range u.plan.Stopped() {
		next.stopped[address] = true
		next.lock[address] = u.lock[address]
		if delete(items, address); u.applied[address] != nil {
			items[address] = u.applied[address]
		}
		if applied := u.definitions.Servers[address.Name()]; applied != nil && address.Kind() == spec.KindServer {
			next.definitions.Servers[address.Name()] = applied
		}
	}
	next.inventory.Items = sortedItems(items)
	for address, item := range u.items {
		if next.stopped[address] {
			continue
		}
		locked := spec.Locked{Pin: item.Pin}
		if item.Server != nil {
			next.definitions.Servers[address.Name()] = item.Server
			locked.Outputs = []spec.Written{{Slot: spec.DefinitionSlot(address), Digest: item.Server.Digest()}}
		}
		next.lock[address] = locked
	}
	for address, locked := range u.lock {
		if u.Destroy && !next.stopped[address] {
			next.lock[address] = spec.Locked{Pin: locked.Pin}
		}
	}
	u.concludeResources()
	u.concludeLock()
}

func (u *run) concludeResources() {
	next := &u.next
	for _, record := range u.records() {
		if next.stopped[record.Address] {
			next.inventory.Records = append(next.inventory.Records, record)
		}
	}
	for _, res := range u.resources {
		if next.stopped[res.Address] {
			continue
		}
		if action := res.change.Action; action != plan.None && action != plan.Adopt {
			next.writes = append(next.writes, res)
		}
		if res.Want != nil {
			record := res.Record(res.change.Action)
			next.inventory.Records = append(next.inventory.Records, record)
			locked := next.lock[res.Address]
			locked.Outputs = append(locked.Outputs, spec.Written{Slot: res.Slot, Digest: record.Digest})
			next.lock[res.Address] = locked
		}
	}
}

func (u *run) concludeLock() {
	next := &u.next
	// Only a merge leaves a slot with two digests, and a lock can hold just one.
	for address := range next.stopped {
		locked, seen := next.lock[address], map[string]bool{}
		locked.Outputs = slices.DeleteFunc(slices.Clone(locked.Outputs), func(w spec.Written) bool {
			again := seen[w.Slot.String()]
			seen[w.Slot.String()] = true
			return again
		})
		next.lock[address] = locked
	}
	next.lockText = next.lock.Encode()
	next.lockChanges = !u.Frozen && !u.lockHolds()
	if !next.lockChanges {
		return
	}
	// Every other change implies one to the lock.
	if !u.plan.Differs() || !u.plan.NeedsConsent() {
		change := plan.Change{Address: plan.LockAddress, Action: plan.Update, Path: spec.LockFile, Apps: []string{}, Reason: "it does not record what is installed"}
		if u.lockText == nil {
			change.Action = plan.Create
		} else if next.lockText == nil {
			change.Action, change.Reason = plan.Remove, "it has nothing to record"
		}
		u.plan.Changes = slices.Insert(u.plan.Changes, 0, change)
	}
}

func (u *run) lockHolds() bool { return spec.SameLock(u.lockText, u.next.lockText) }

// traces joins the inventory's traces with those of an interrupted apply.
func (u *run) traces() state.Traces {
	joined := state.Traces{Memos: map[string]edit.Memo{}, EmptyDirs: slices.Clone(u.inventory.EmptyDirs)}
	maps.Copy(joined.Memos, u.inventory.Memos)
	if u.journal != nil {
		for path, pending := range u.journal.Memos {
			memo := edit.Memo{}
			maps.Copy(memo, joined.Memos[path])
			maps.Copy(memo, pending)
			joined.Memos[path] = memo
		}
		joined.EmptyDirs = slices.Compact(slices.Sorted(slices.Values(append(joined.EmptyDirs, u.journal.EmptyDirs...))))
	}
	return joined
}

// settled reports whether an apply would have nothing at all to write.
func (u *run) settled() bool {
	return len(u.plan.Changes) == 0 && u.journal == nil && u.inventory.Holds(u.next.inventory) && u.definitions.Holds(u.next.definitions)
}
