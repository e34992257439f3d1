package reconcile

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

// userLevel names the manifests that write at user level: the user's own, and the followed ones.
func (u *run) userLevel() map[state.Store]string {
	all := map[state.Store]string{state.For(u.Host, state.UserDir(u.Host)): "your user manifest"}
	for _, following := range state.AllFollowed(u.Host, u.files) {
		all[state.Followed(u.Host, following.URL)] = following.URL
	}
	return all
}

// yieldToOthers keeps a manifest from removing what someone else has a claim on:
// another manifest on this machine, a project's lock, or git. The last one that wants
// a slot removes it. Two manifests at user level may not fill one slot differently.
func (u *run) yieldToOthers(byPlace map[string]*resource) {
	theirs := map[*resource]bool{}
	for store, peer := range u.otherManifests() {
		inventory, _ := store.Inventory(u.files) // Damaged state is reported with its own manifest.
		other := Reconciler{Host: u.Host, Dir: inventory.Dir}
		if peer == "" && !u.exists(inventory.Dir) {
			continue
		}
		for _, record := range inventory.Records {
			slot := record.Slot
			slot.Path = other.absolute(slot.Path)
			switch res := byPlace[u.realSlot(slot).String()]; {
			case res == nil:
			case res.Want == nil:
				// What a team withdraws goes, whoever else has it.
				theirs[res] = theirs[res] || res.Personal || !record.Personal
			case peer != "" && u.User && res.Want.Failure == "" && plan.DigestOf(res.Want) != record.Digest:
				res.Want.Failure = fmt.Sprintf(
					"%s is also applied from %s, with other content; remove it from one of the two", record.Address, peer)
			}
		}
	}
	locked := map[string]map[string]bool{}
	u.resources = slices.DeleteFunc(u.resources, func(res *resource) bool {
		return theirs[res] || res.content() == nil && res.Personal && (u.inTeamLock(res, locked) || u.committed(res))
	})
}

// otherManifests gives the state of those that may have written the same slots, with a
// name for each one at user level. Projects matter only where something is to be removed.
func (u *run) otherManifests() map[state.Store]string {
	others := map[state.Store]string{}
	removes := slices.ContainsFunc(u.resources, func(res *resource) bool { return res.Want == nil })
	if removes || u.User {
		others = u.userLevel()
	}
	listed := map[string]bool{}
	for store := range others {
		listed[store.ID] = true
	}
	if removes {
		for _, store := range state.All(u.Host, u.files) {
			if !listed[store.ID] {
				others[store] = ""
			}
		}
	}
	own := u.Store().ID
	maps.DeleteFunc(others, func(store state.Store, _ string) bool { return store.ID == own })
	return others
}

// inTeamLock reports whether the lock of another project lists a personal slot, as it does
// once a pull has brought the team's copy. locked remembers each folder's lock.
func (u *run) inTeamLock(res *resource, locked map[string]map[string]bool) bool {
	return res.Within != "" && disk.Upward(filepath.Dir(res.path), func(dir string) bool {
		if locked[dir] == nil && dir != u.Dir && disk.Inside(res.Within, dir) {
			locked[dir] = map[string]bool{}
			project := Reconciler{Host: u.Host, Dir: dir}
			lock, _ := project.readLock(u.files, spec.LockFile) // A faulty lock is reported with its own manifest.
			for _, entry := range lock.pins {
				for _, written := range entry.Outputs {
					written.Slot.Path = project.absolute(written.Slot.Path)
					locked[dir][u.realSlot(written.Slot).String()] = true
				}
			}
		}
		return locked[dir][u.realSlot(res.Slot).String()]
	}) != ""
}

// committed reports whether git tracks a personal file or folder that lies in a workspace, or
// that was there before loadout. What loadout itself wrote into a dotfiles repository is still its own.
func (u *run) committed(res *resource) bool {
	if res.Slot.Shared() || res.borrowed() || res.Within == "" && !res.Earlier() {
		return false
	}
	tree := u.tree(res.path)
	if tree == nil || !tree.Tracks(res.path) || !u.exists(res.path) {
		return false
	}
	u.warn("%s: %s stays, since git tracks it; delete it there if nobody wants it", res.Address, u.display(res.path))
	return true
}

// followed describes, for a status at user scope, the repositories that bear on it.
func (r *Reconciler) followed() (all []state.Following) {
	if r.User {
		all = state.AllFollowed(r.Host, new(disk.Tracker))
	}
	return slices.DeleteFunc(all, func(f state.Following) bool { return r.From != "" && f.URL != r.From })
}
