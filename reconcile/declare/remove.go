package declare

import (
	"fmt"
	"slices"

	"github.com/loadout/loadout/spec"
	"github.com/loadout/loadout/spec/hcledit"
)

// Withdraw removes the items that were typed, as addresses or bare names.
// With place.Local it removes only their blocks in the local manifest.
func (d *Draft) Withdraw(typed []string, place Place) (Edited, error) {
	return d.each(typed, place, d.withdraw)
}

func (d *Draft) withdraw(address spec.Address, place Place, edited *Edited) error {
	files := d.files(address)
	switch {
	case d.onlyUsers(address):
		return fmt.Errorf("%s is in your user manifest, not this project's; add --user, or run loadout disable %[1]s --here", address)
	case files == nil:
		return fmt.Errorf("%s has no block in this manifest; switch it with loadout disable or enable, or run loadout apply if you have just removed it", address)
	case place.Local && !slices.Contains(files, spec.LocalFile):
		return fmt.Errorf("%s is declared in %s, not in %s; leave out --local, or run loadout disable %[1]s --local", address, files[0], spec.LocalFile)
	case place.Local && len(files) > 1:
		d.editors[spec.LocalFile].Remove(hcledit.HeaderOf(address))
		d.setFiles(address, files[:1])
		edited.Edits = append(edited.Edits, Edit{address, "remove", spec.LocalFile, "", "took out your override"})
		return nil
	}
	for _, file := range files {
		edited.Edits = append(edited.Edits, Edit{address, "remove", file, "", "took out its block"})
	}
	edited.unlisted("remove", d.off[address])
	return d.Remove(address)
}

func (d *Draft) setFiles(address spec.Address, files []string) {
	item := d.items[itemKey(address)]
	item.files = files
	d.items[itemKey(address)] = item
}

func (e *Edited) unlisted(action string, mentions []spec.Off) {
	for _, off := range mentions {
		e.Edits = append(e.Edits, Edit{off.Target, action, off.At.Filename, off.Workspace, "took it out of " + offList(off.Workspace)})
	}
}

func offList(workspace string) string {
	if workspace == "" {
		return "the project's off list"
	}
	return "the off list of workspace " + workspace
}
