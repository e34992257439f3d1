package view

import "github.com/loadout/loadout/reconcile/declare"

// Edited says what remove, enable or disable changed, and what is next.
func (v *View) Edited(edited declare.Edited) {
	for _, edit := range edited.Edits {
		file := edit.File
		if edited.User {
			file = "your user manifest's " + file
		}
		v.put(bold, string(edit.Address))
		v.line(plain, ": %s in %s.", edit.Detail, file)
	}
	for _, note := range edited.Notes {
		v.line(yellow, "%s", note)
	}
	if len(edited.Edits) == 0 {
		v.line(plain, "Nothing was changed.")
	} else {
		v.line(plain, "Next, run %s.", loadoutCommand("apply", edited.User))
	}
}
