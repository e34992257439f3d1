package reconcile

import (
	"fmt"
	"slices"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/reconcile/state"
)

// userLevel names the manifests that write at user level: the user's own, and the followed ones.
func (u *run) userLevel() map[state.Store]string {
	all := map[state.Store]string{state.For(u.Host, state.UserDir(u.Host)): "your user manifest"}
	for _, following := range state.AllFollowed(u.Host, u.files) {
		all[state.Followed(u.Host, following.URL)] = following.URL
	}
	return all
}

// peers is those of them, other than this one, that may write the same slots.
func (u *run) peers() map[state.Store]string {
	if !u.User {
		return nil
	}
	peers := u.userLevel()
	delete(peers, u.Store())
	return peers
}

// yieldToPeers keeps a manifest from removing or changing what a peer has
// applied too. The last one that wants a slot removes it.
func (u *run) yieldToPeers(byPlace map[string]*resource) {
	theirs := map[*resource]bool{}
	for store, name := range u.peers() {
		inventory, _ := store.Inventory(u.files) // Damaged state is reported with its own manifest.
		for _, record := range inventory.Records {
			switch res := byPlace[u.realSlot(record.Slot).String()]; {
			case res == nil:
			case res.Want == nil:
				theirs[res] = true
			case res.Want.Failure == "" && plan.DigestOf(res.Want) != record.Digest:
				res.Want.Failure = fmt.Sprintf("%s is also applied from %s, with other content; remove it from one of the two", record.Address, name)
			}
		}
	}
	u.resources = slices.DeleteFunc(u.resources, func(res *resource) bool { return theirs[res] })
}

// followed describes, for a status at user scope, the repositories that bear on it.
func (r *Reconciler) followed() (all []state.Following) {
	if r.User {
		all = state.AllFollowed(r.Host, new(disk.Tracker))
	}
	return slices.DeleteFunc(all, func(f state.Following) bool { return r.From != "" && f.URL != r.From })
}
