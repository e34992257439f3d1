package reconcile

import (
	"slices"

	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/spec"
)

// holdBack blocks every item whose changes give the apps something that the
// user has not approved. What is left restores, removes or switches off.
func (u *run) holdBack() {
	restored := map[spec.Address][]string{}
	for _, res := range u.resources {
		if res.change.Action == plan.Create && slices.ContainsFunc(res.Records, func(record plan.Record) bool {
			return record.Digest == plan.DigestOf(res.Want)
		}) {
			restored[res.Address] = append(restored[res.Address], res.Slot.Path)
		}
	}
	waits := map[spec.Address]bool{}
	for _, c := range u.plan.Changes {
		item := u.items[c.Address]
		harmless := c.Action == plan.Remove || c.Switch || item != nil && !item.Enabled || c.Action == plan.Adopt && !c.Definition ||
			c.Exclusion || c.Action == plan.Create && slices.Contains(restored[c.Address], c.Path)
		waits[c.Address] = waits[c.Address] || !harmless && !c.Action.Stops()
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
