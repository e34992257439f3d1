package reconcile

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/spec"
)

// findLeftovers looks for what the apps would still load under the name of an item
// that is off. loadout has no record of writing it, as after its state was lost, so it only says so.
func (u *run) findLeftovers() {
	known := sync.OnceValue(u.accountedFor)
	for _, item := range sortedItems(u.items) {
		if item.Enabled || item.Failure != "" || u.Rollback != 0 {
			continue
		}
		d := u.manifest.Find(item.Outermost())
		alwaysOn := item.Address.Kind() == spec.KindRule && item.Packages == nil && d.Load != spec.OnDemand
		for _, spot := range u.spotsOf(item) {
			// Only a rule that loads on demand is installed as a skill.
			if alwaysOn && spot.Slot.Form == spec.Folder {
				continue
			}
			if u.loads(spot) && !known()[u.realSlot(spot.Slot).String()] {
				u.leftOn(item.Address, u.describeLeftover(item, spot.Slot))
			}
		}
	}
}

// accountedFor holds the slots that this run deals with, and those that other manifests have written.
func (u *run) accountedFor() map[string]bool {
	known := map[string]bool{}
	for _, res := range u.resources {
		known[u.realSlot(res.Slot).String()] = true
	}
	for _, imported := range u.next.waiting {
		known[u.realSlot(imported.Slot).String()] = true
	}
	for _, store := range u.otherStores() {
		inventory, _ := store.Inventory(u.files) // Damaged state is reported with its own manifest.
		for _, record := range inventory.Records {
			record.Slot.Path = (&Reconciler{Host: u.Host, Dir: inventory.Dir}).absolute(record.Slot.Path)
			known[u.realSlot(record.Slot).String()] = true
		}
	}
	return known
}

func (u *run) describeLeftover(item *spec.Item, slot spec.Slot) string {
	if item.LocalPath == u.realPath(slot.Path) {
		return fmt.Sprintf("%s is disabled, but its source is %s, where apps load it; move the source", item.Address, slot.Path)
	}
	return fmt.Sprintf("%s is off, but %s still has that name, and loadout has no record of writing it; "+
		"delete it there unless you want it", item.Address, slot.Path)
}

// leftOn warns that an item that is off is loaded all the same, and keeps the reason for status.
func (u *run) leftOn(address spec.Address, reason string) {
	u.warn("%s", reason)
	if !slices.Contains(u.stillOn[address], reason) {
		u.stillOn[address] = append(u.stillOn[address], reason)
	}
}

// spotsOf lists where the chosen apps would find an item, other than apps whose own switch turns it off.
func (u *run) spotsOf(item *spec.Item) (spots []app.Spot) {
	for _, name := range slices.Sorted(maps.Keys(u.rendered.sites)) {
		site := u.rendered.sites[name]
		for _, a := range u.rendered.mine.Apps {
			if !slices.Contains(u.rendered.switched[switchKey{item.Address, site.Dir}], a.Name) {
				spots = append(spots, app.Spots(personal(site).Places(u.Host, a), item.Address)...)
			}
		}
	}
	return spots
}

// loads reports whether a slot holds something that an app would load.
func (u *run) loads(spot app.Spot) bool {
	if spot.Slot.Form == spec.Folder {
		return u.exists(spot.Slot.Path + "/SKILL.md")
	} else if !spot.Slot.Shared() {
		return u.exists(spot.Slot.Path)
	}
	found := u.sharedAt(u.realSlot(spot.Slot).Path, spot.Slot.Path, spot.Format).find(spot.Slot)
	return found.Exists && !app.SwitchesOff(spot.Slot, found.Value)
}
