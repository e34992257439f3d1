package reconcile

import (
	"slices"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/source"
	"github.com/loadout/loadout/drivers/worktree"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

// holdBack blocks every item whose changes give the apps something that the
// user has not approved. What is left restores, removes or switches off.
func (u *run) holdBack() {
	// The lock's digests arrive with a pull, so only this machine's own records show approval.
	type output struct {
		address spec.Address
		slot    string
		digest  spec.Digest
	}
	approved := map[output]bool{}
	for _, record := range u.inventory.Records {
		approved[output{record.Address, record.Slot.String(), record.Digest}] = true
	}
	waits := map[spec.Address]bool{}
	for _, res := range u.resources {
		c := res.change
		if (c.Action == plan.Create || c.Action == plan.Update) && !c.Switch && !c.Exclusion &&
			!approved[output{res.Address, res.Slot.String(), plan.DigestOf(res.Want)}] {
			waits[res.Address] = true
		}
	}
	for _, c := range u.plan.Changes {
		if c.Definition && c.Action != plan.Remove && !u.onlyDisables(c.Address) {
			waits[c.Address] = true
		}
	}
	if u.Updating != nil {
		updating := slices.Sorted(slices.Values(u.Updating))
		for _, c := range u.plan.Changes {
			_, updates := slices.BinarySearch(updating, u.blockOf(c.Address))
			waits[c.Address] = !updates
		}
	}
	stopped := u.plan.Stopped()
	var changes []plan.Change
	for i, c := range u.plan.Changes {
		if _, isStopped := slices.BinarySearch(stopped, c.Address); isStopped || !waits[c.Address] {
			changes = append(changes, c)
		} else if i == 0 || u.plan.Changes[i-1].Address != c.Address {
			changes = append(changes, plan.Change{
				Address: c.Address, Action: plan.Blocked, Apps: c.Apps, Waits: true,
				Reason: "it is new or has changed, and waits for your approval; review it with loadout apply" + u.Flag() + ", or see loadout trust",
			})
		}
	}
	u.plan.Changes = append(u.plan.Changes[:0], changes...)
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
	return len(origins) > 0 && slices.Contains(origins, r.Origin(files)), err
}
