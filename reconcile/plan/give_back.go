package plan

import (
	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/spec"
)

// GiveBack decides what a slot needs so that it holds what it did before loadout
// took it over. That content is someone else's, so the change does not show it.
func GiveBack(r *Resource, original *app.Output, options Options) Change {
	held := digest(r.Found.Value)
	if r.Slot.Form == spec.Folder {
		held = r.Found.Files.Digest()
	}
	// What loadout has no record of is not loadout's to replace.
	if r.Found.Exists && (held == DigestOf(original) || len(r.Records) == 0) {
		return Change{Address: r.Address, Path: r.Slot.Path}
	}
	c := Diff(r, options)
	if c.Action.Stops() {
		return c
	}
	c.Action, c.Reason, c.Files = Update, "it gets back what it held before loadout took it over", nil
	if !r.Found.Exists {
		c.Action = Create
	}
	c.Edits = (&Resource{Slot: r.Slot, Want: original}).replace()
	return c
}
