package reconcile

import (
	"maps"
	"slices"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/edit"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

// outcome is what state holds once the plan is applied. An item that is
// stopped keeps all that it had.
type outcome struct {
	stopped map[spec.Address]bool
	// staying holds the items that a rollback leaves in some apps.
	staying map[spec.Address]bool
	// returned are the imports that hold again once a rollback has given their entries back.
	returned    []state.Import
	inventory   *state.Inventory
	definitions *state.Definitions
	// taken are the imported entries that the plan replaces, and waiting the others.
	taken, waiting []state.Import
	// roots are the package folders to put in place, by real path.
	roots map[string]spec.Tree
	// writes are the resources to act on.
	writes []*resource
}

func (u *run) conclude(r *rendering) {
	next := &u.next
	next.stopped = map[spec.Address]bool{}
	next.inventory = &state.Inventory{Dir: u.Dir, Traces: u.traces(), Programs: maps.Clone(u.programs)}
	maps.DeleteFunc(next.inventory.Programs, func(_, path string) bool { return path == "" })
	if u.Rollback != 0 {
		next.inventory.RolledBack = state.RolledBack{To: u.Rollback, Declared: u.Declared(u.files)}
	}
	next.definitions = &state.Definitions{Dir: u.Dir, Servers: map[string]*spec.Server{}, Scopes: r.relaying}
	for address, item := range u.items {
		if item.Server != nil {
			next.definitions.Servers[address.Name()] = item.Server
		}
	}
	items := maps.Clone(u.items)
	for _, address := range u.plan.Stopped() {
		next.stopped[address] = true
		if delete(items, address); u.applied[address] != nil {
			items[address] = u.applied[address]
		}
		next.definitions.Keep(address, u.definitions)
	}
	for address, stays := range next.staying {
		if stays && items[address] == nil && u.applied[address] != nil {
			items[address] = u.applied[address]
			next.definitions.Keep(address, u.definitions)
		}
	}
	next.inventory.Items = sortedItems(items)
	for _, imported := range next.taken {
		if next.stopped[imported.Address] {
			next.waiting = append(next.waiting, imported)
		}
	}
	next.roots = u.missingRoots()
	u.concludeResources()
	next.inventory.Marks = u.workspaceMarks(next.inventory.Records)
	if len(u.plan.Changes) > 0 {
		u.shareTraces(&next.inventory.Traces)
	}
	u.concludeLocks(r)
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
		if res.stays {
			next.inventory.Records = append(next.inventory.Records, res.Records...)
		} else if res.Want != nil {
			next.inventory.Records = append(next.inventory.Records, res.Record(res.change.Action))
		}
		if res.imported != nil && res.change.Action != plan.None {
			next.returned = append(next.returned, *res.imported)
		}
	}
}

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

// shareTraces copies what other manifests remember of the files and folders that this
// one uses too, since whichever leaves last has to leave them as they were found.
func (u *run) shareTraces(traces *state.Traces) {
	var paths []string
	for _, store := range u.otherStores() {
		other, _ := store.Inventory(u.files) // Damaged state is reported with its own manifest.
		for path, memo := range other.Memos {
			if u.shared[path] != nil {
				joined := maps.Clone(memo)
				maps.Copy(joined, traces.Memos[path])
				traces.Memos[path] = joined
			}
		}
		paths = append(paths, other.EmptyDirs...)
	}
	for _, dir := range paths {
		uses := func(res *resource) bool { return disk.Inside(dir, res.path) }
		if !slices.Contains(traces.EmptyDirs, dir) && slices.ContainsFunc(u.resources, uses) {
			traces.EmptyDirs = append(traces.EmptyDirs, dir)
		}
	}
	slices.Sort(traces.EmptyDirs)
}

// settled reports whether an apply would have nothing at all to write.
func (u *run) settled() bool { return len(u.plan.Changes) == 0 && u.stateHolds() }

func (u *run) stateHolds() bool {
	return u.journal == nil && len(u.next.roots) == 0 && u.importsHold() &&
		u.inventory.Holds(u.next.inventory) && u.definitions.Holds(u.next.definitions)
}

// imports lists the imported entries that a later apply may replace.
func (o *outcome) imports() []state.Import { return slices.Concat(o.waiting, o.returned) }

func (u *run) importsHold() bool {
	return len(u.imports) == len(u.next.waiting) && u.next.returned == nil
}
