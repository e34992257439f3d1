package reconcile

import (
	"fmt"
	"slices"

	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/spec"
)

// findLeftovers looks for what the apps would still load under the name of an item
// that is off. loadout has no record of writing it, as after its state was lost, so it only says so.
func (u *run) findLeftovers() {
	known := map[string]bool{}
	for _, item := range sortedItems(u.items) {
		if item.Enabled || item.Failure != "" || u.Rollback != 0 {
			continue
		}
		if len(known) == 0 {
			for _, res := range u.resources {
				known[u.realSlot(res.Slot).String()] = true
			}
			for _, imported := range u.next.waiting {
				known[u.realSlot(imported.Slot).String()] = true
			}
		}
		for _, spot := range u.spotsOf(item) {
			if key := u.realSlot(spot.Slot).String(); !known[key] && u.loads(spot) {
				known[key] = true
				u.leftOn(item.Address, u.describeLeftover(item, spot.Slot))
			}
		}
	}
}

func (u *run) describeLeftover(item *spec.Item, slot spec.Slot) string {
	if item.LocalPath == u.realPath(slot.Path) {
		return fmt.Sprintf("%s is disabled, but its source is %s, where apps load it; move the source", item.Address, slot.Path)
	}
	return fmt.Sprintf("%s is off, but %s still has that name, and this manifest has no record of writing it; "+
		"delete it there unless you want it", item.Address, slot.Path)
}

// leftOn warns that an item that is off is loaded all the same, and keeps the reason for status.
func (u *run) leftOn(address spec.Address, reason string) {
	u.warn("%s", reason)
	u.stillOn[address] = append(u.stillOn[address], reason)
}

// spotsOf lists where an item's apps would find it, other than apps whose own switch turns it off.
func (u *run) spotsOf(item *spec.Item) (spots []app.Spot) {
	names := slices.Clone(item.Workspaces)
	// A user's server for some workspaces may be installed at user level.
	if names == nil || u.User && item.Address.Kind() == spec.KindServer && u.rendered.sites[""] == app.UserLevel {
		names = append(names, "")
	}
	for _, name := range names {
		site, ok := u.rendered.sites[name]
		if !ok {
			continue
		}
		for _, a := range u.rendered.mine.Apps.Only(item.Apps) {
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
