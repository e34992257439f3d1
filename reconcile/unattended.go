package reconcile

import (
	"cmp"
	"slices"

	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/source"
	"github.com/loadout/loadout/drivers/worktree"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

// holdBack blocks every item whose changes give the apps something that the user
// has not approved, take a restriction away, or delete what loadout did not write
// here. What is left restores, removes or switches off.
func (u *run) holdBack() {
	waits := map[spec.Address]bool{}
	for _, res := range u.resources {
		if res.needsApproval() {
			waits[res.Address] = true
		}
		// What a pull has put in place does not become approved by being there.
		if res.Want != nil && res.change.Action == plan.None && !res.approved() {
			res.stays = true
		}
	}
	for _, c := range u.plan.Changes {
		if c.Definition && c.Action != plan.Remove && !u.onlyDisables(c.Address) {
			waits[c.Address] = true
		}
	}
	// An off list may name a server of another manifest, which stays when the line goes.
	for _, before := range u.definitions.Off {
		name := before.Target.Name()
		foreign := before.Target.Kind() == spec.KindServer && u.definitions.Servers[name] == nil
		if foreign && u.items[before.Target] == nil && !u.rendered.relaying.SwitchesOff(name, before.Dir) {
			waits[before.Target] = true
		}
	}
	before, after := u.describeScopes(u.definitions.Scopes), u.describeScopes(u.rendered.relaying)
	for address, scope := range before {
		waits[address] = waits[address] || scope != after[address] && live(u.items[address])
	}
	if u.Updating != nil {
		updating := slices.Sorted(slices.Values(u.Updating))
		for _, c := range u.plan.Changes {
			_, updates := slices.BinarySearch(updating, u.blockOf(c.Address))
			waits[c.Address] = !updates
		}
	}
	u.holdConcealed(waits)
	stopped := u.plan.Stopped()
	var changes []plan.Change
	for i, c := range u.plan.Changes {
		if _, isStopped := slices.BinarySearch(stopped, c.Address); isStopped || !waits[c.Address] {
			changes = append(changes, c)
		} else if i == 0 || u.plan.Changes[i-1].Address != c.Address {
			why := "it is new or has changed"
			if c.Action == plan.Remove && !live(u.items[c.Address]) {
				why = "its removal lifts an off or deletes what loadout did not write here"
			}
			changes = append(changes, plan.Change{
				Address: c.Address, Action: plan.Blocked, Apps: c.Apps, Waits: true,
				Reason: why + ", and waits for your approval; review it with loadout apply" + u.Flag() +
					", or see loadout trust",
			})
		}
	}
	u.plan.Changes = append(u.plan.Changes[:0], changes...)
}

// holdConcealed makes concealed items wait. To record one would approve its source, so
// one that changes no file gets a change to wait with. A package waits through its members.
func (u *run) holdConcealed(waits map[spec.Address]bool) {
	for address, item := range u.items {
		if !u.concealed(address) || address.Kind() == spec.KindPackage || !live(item) && !live(item.Team) {
			continue
		}
		waits[address] = true
		if at, changes := slices.BinarySearchFunc(u.plan.Changes, address, func(c plan.Change, a spec.Address) int {
			return cmp.Compare(c.Address, a)
		}); !changes {
			u.plan.Changes = slices.Insert(u.plan.Changes, at, plan.Change{Address: address, Apps: item.Apps})
		}
	}
}

// approved reports whether this machine has applied what is wanted. The lock's digests
// arrive with a pull, so they approve nothing.
func (res *resource) approved() bool {
	return slices.ContainsFunc(res.Records, func(record plan.Record) bool {
		return record.Address == res.Address && !record.Imported && record.Digest == plan.DigestOf(res.Want)
	})
}

func (res *resource) needsApproval() bool {
	c := res.change
	switch {
	case c.Action == plan.None || c.Action.Stops() || c.Exclusion:
		return false
	case c.Backup || res.borrowed():
		return true
	case c.Action == plan.Remove:
		return len(res.Records) == 0 || app.SwitchesOff(res.Slot, res.Found.Value)
	}
	return !c.Switch && !res.approved()
}

// onlyDisables reports whether a server is off, and otherwise as it was approved.
func (u *run) onlyDisables(address spec.Address) bool {
	item := u.items[address]
	return item != nil && !item.Enabled && plan.DiffDefinition(address, u.definitions.Servers[address.Name()], item.Server, nil).Action == plan.None
}

// heldByRollback reports whether the manifest is still the one that the user rolled
// back from. Each followed commit has its own folder, and counts as a new manifest.
func (u *run) heldByRollback() bool {
	back := u.inventory.RolledBack
	return back.To != 0 && back.Declared == u.Declared(u.files) && u.inventory.Dir == u.Dir
}

// untilWhen says what ends the hold of a rollback.
func (r *Reconciler) untilWhen() string {
	if r.From != "" {
		return "watch holds off until there is a new commit or you run apply" + r.Flag()
	}
	return "watch holds off until the manifest changes or you run apply" + r.Flag()
}

// onlyStopped reports whether there is nothing to write once the stopped items are skipped.
func (u *run) onlyStopped() bool {
	return !u.plan.NeedsConsent() && len(u.staleLocks()) == 0 && u.stateHolds()
}

// Origin is where the manifest comes from: what the user may trust.
func (r *Reconciler) Origin(files *disk.Tracker) state.Origin {
	if r.From != "" {
		return FollowedOrigin(r.From)
	}
	origin := state.Origin{Dir: r.Dir}
	if root := files.Repository(r.Dir); root != "" {
		origin.URL = source.ShowURL(worktree.Remote(files, root))
	}
	return origin
}

// FollowedOrigin is the origin of a team repository. It holds no credential.
func FollowedOrigin(url string) state.Origin { return state.Origin{URL: source.ShowURL(url)} }

// Trusted reports whether the user lets watch apply whatever the manifest's origin sends.
func (r *Reconciler) Trusted(files *disk.Tracker) (bool, error) {
	origins, err := state.Trusted(r.Host, files)
	if len(origins) == 0 || !slices.Contains(origins, r.Origin(files)) {
		return false, err
	}
	root := files.Repository(r.Dir)
	return r.From != "" || root == "" || !worktree.Open(files, r.Host, root).FromElsewhere(), err
}
