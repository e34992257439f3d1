package declare

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/spec"
	"github.com/loadout/loadout/spec/hcledit"
)

// Disable switches off what was typed: addresses, bare names or file:PATH.
func (d *Draft) Disable(typed []string, place Place) (Edited, error) {
	return d.each(typed, place, d.disable)
}

// Enable undoes Disable, and notes whatever else still has a target off.
func (d *Draft) Enable(typed []string, place Place) (Edited, error) {
	return d.each(typed, place, d.enable)
}

func (d *Draft) disable(target spec.Address, place Place, edited *Edited) error {
	files := d.files(target)
	switch {
	case place.Here != "":
		workspace, missing := d.workspaceAt(place.Here)
		if missing != "" {
			var err error
			if workspace, err = d.declareWorkspace(missing); err != nil {
				return err
			}
			edited.note("Declared the workspace %s for %s.", workspace, d.workspaces[workspace].Path)
		}
		// What only one person has is not named in the team's files.
		return d.addOff(target, workspace, place.Local || slices.Equal(files, []string{spec.LocalFile}), edited)
	case d.onlyUsers(target):
		return fmt.Errorf("%s is in your user manifest; add --here to switch it off in this project, or --user for everywhere", target)
	case files == nil && d.r.AtUserLevel():
		return fmt.Errorf("%s has no block in your user manifest, so it is switched off one workspace at a time; go there and add --here", target)
	case files == nil:
		return d.addOff(target, "", place.Local, edited)
	}
	file := files[0]
	if place.Local {
		file = spec.LocalFile
	}
	if d.enabledIn(file, target) == "false" {
		edited.note("%s is already disabled in %s.", target, file)
	} else if err := d.setEnabled(file, target, "false", "disable", edited); err != nil {
		return err
	}
	if file != spec.LocalFile && d.enabledIn(spec.LocalFile, target) == "true" {
		edited.note("%s stays on for you, since %s has enabled = true; add --local to change that.", target, spec.LocalFile)
	}
	return nil
}

// workspaceAt names the workspace of a real folder, which is "" for a project's
// top. Where the user manifest has none, missing is the folder to declare one for.
func (d *Draft) workspaceAt(here string) (name, missing string) {
	name, at := d.enclosing(here)
	if !d.r.AtUserLevel() {
		return name, ""
	}
	root := new(disk.Tracker).Repository(here)
	if name == "" || root != "" && !spec.Inside(root, at) {
		return "", cmp.Or(root, here)
	}
	return name, ""
}

func (d *Draft) addOff(target spec.Address, workspace string, local bool, edited *Edited) error {
	file, header := spec.ManifestFile, hcledit.WorkspaceHeader(workspace)
	if local {
		file = spec.LocalFile
	} else if workspace != "" {
		file = d.workspaces[workspace].At.Filename
	}
	off := spec.Off{Target: target, Workspace: workspace, Personal: file == spec.LocalFile}
	for _, old := range d.off[target] {
		if old.Workspace == workspace && old.Personal == off.Personal {
			edited.note("%s is already in %s in %s.", target, offList(workspace), old.At.Filename)
			return nil
		}
	}
	e, err := d.editor(file)
	if err == nil && workspace != "" && !e.Has(header) {
		err = e.Append(spec.Block{Type: header.Type, Label: header.Label})
	}
	if err == nil {
		err = e.Include(header, "off", string(target))
	}
	if err != nil {
		return err
	}
	off.At.Filename = file
	d.off[target] = append(d.off[target], off)
	edited.Edits = append(edited.Edits, Edit{target, "disable", file, workspace, "added it to " + offList(workspace)})
	if name, isFile := target.File(); isFile {
		path := filepath.Join(d.folder(workspace), name)
		if _, err := os.Lstat(path); err != nil {
			edited.note("%s does not exist; a file: path starts from the top of its workspace.", d.r.Host.Short(path))
		}
	}
	return nil
}

// enabledIn is the value of enabled in one file's block for an address, or "".
func (d *Draft) enabledIn(file string, address spec.Address) string {
	if !slices.Contains(d.files(address), file) {
		return ""
	}
	e, err := d.editor(file)
	if err != nil {
		d.fault = cmp.Or(d.fault, err)
		return ""
	}
	return e.Expression(hcledit.HeaderOf(address), "enabled")
}

// setEnabled sets or removes enabled. In the local manifest, an override comes and goes with it.
func (d *Draft) setEnabled(file string, address spec.Address, value, action string, edited *Edited) error {
	e, err := d.editor(file)
	if err != nil {
		return err
	}
	header, own := hcledit.HeaderOf(address), d.files(address)[0]
	if !e.Has(header) {
		err = e.Append(spec.Block{Type: header.Type, Label: header.Label})
		d.setFiles(address, []string{own, file})
	}
	if err = cmp.Or(err, e.Set(header, "enabled", value)); err != nil {
		return err
	}
	// An empty block is the whole declaration of an editor extension.
	if file != own || address.Kind() != spec.KindEditorExtension {
		e.Prune(header)
	}
	if !e.Has(header) {
		d.setFiles(address, []string{own})
	}
	detail := "set enabled = " + value
	if value == "" {
		detail = "took out enabled = false"
	}
	edited.Edits = append(edited.Edits, Edit{address, action, file, "", detail})
	return nil
}

func (d *Draft) enable(target spec.Address, place Place, edited *Edited) error {
	before := len(edited.Edits) + len(edited.Notes)
	workspace := ""
	if place.Here != "" {
		workspace, _ = d.workspaceAt(place.Here)
	} else if err := d.enableBlocks(target, place.Local, edited); err != nil {
		return err
	}
	dropped, err := d.dropOff(target, func(off spec.Off) bool { return off.Workspace == workspace && (off.Personal || !place.Local) })
	if err != nil {
		return err
	}
	edited.unlisted("enable", dropped)
	d.noteStillOff(target, place.Here, edited)
	if other := d.other(place.Here); other != nil {
		if d.files(target) == nil {
			other.noteDisabled(target, edited)
		}
		other.noteOffLists(target, cmp.Or(place.Here, d.r.Dir), edited)
	}
	if len(edited.Edits)+len(edited.Notes) == before {
		edited.note("%s is already on.", target)
	}
	return nil
}

func (d *Draft) enableBlocks(address spec.Address, local bool, edited *Edited) error {
	files := d.files(address)
	if local && files != nil && files[0] != spec.LocalFile && d.enabledIn(files[0], address) == "false" {
		if d.enabledIn(spec.LocalFile, address) == "true" {
			return nil
		}
		return d.setEnabled(spec.LocalFile, address, "true", "enable", edited)
	}
	for _, file := range files {
		if d.enabledIn(file, address) == "false" && (!local || file == spec.LocalFile) {
			if err := d.setEnabled(file, address, "", "enable", edited); err != nil {
				return err
			}
		}
	}
	return nil
}

// noteStillOff says what keeps a target off: at here, or anywhere if that is empty.
func (d *Draft) noteStillOff(target spec.Address, here string, edited *Edited) {
	d.noteDisabled(target, edited)
	d.noteOffLists(target, here, edited)
	item := d.manifest.Find(target)
	if here != "" && item != nil && item.Workspaces != nil && !slices.ContainsFunc(item.Workspaces, func(name string) bool { return d.covers(name, here) }) {
		edited.note("%s is still off here, since its workspaces leave this one out; edit %s.", target, spec.Line(item.Where("workspaces")))
	}
}

func (d *Draft) noteDisabled(address spec.Address, edited *Edited) {
	for _, file := range slices.Backward(d.files(address)) {
		if value := d.enabledIn(file, address); value == "false" {
			edited.note("%s is still off, since %s has enabled = false; run loadout enable %[1]s%[3]s.", address, d.shown(file), d.userFlag())
		} else if value != "" {
			return
		}
	}
}

func (d *Draft) noteOffLists(target spec.Address, here string, edited *Edited) {
	for _, off := range d.off[target] {
		if here == "" || d.covers(off.Workspace, here) {
			edited.note("%s is still in %s in %s; run loadout enable %[1]s --here%[4]s in %[5]s.",
				target, offList(off.Workspace), d.shown(off.At.Filename), d.userFlag(), d.r.Host.Short(cmp.Or(d.folder(off.Workspace), "that folder")))
		}
	}
}

func (d *Draft) covers(workspace, dir string) bool {
	folder := d.folder(workspace)
	return folder != "" && spec.Inside(folder, dir)
}

// shown tells the user manifest's files from a project's, which have the same names.
func (d *Draft) shown(file string) string {
	if d.r.AtUserLevel() {
		return d.r.Host.Short(filepath.Join(d.r.Dir, file))
	}
	return file
}

func (d *Draft) userFlag() string {
	if d.r.AtUserLevel() {
		return " --user"
	}
	return ""
}
