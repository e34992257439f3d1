package declare

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/target"
	"github.com/loadout/loadout/spec"
	"github.com/loadout/loadout/spec/hcledit"
)

// Draft is pending edits of one manifest's files. Nothing is written before
// Commit. It is not safe for concurrent use.
type Draft struct {
	// From is the folder that a relative path starts from. Unless the caller
	// sets it, that is a project's top, or for the user manifest the working directory.
	From string

	r        *target.Target
	manifest *spec.Manifest
	// read is the files on disk. base is the same, or else a new manifest.
	read, base []spec.Document
	editors    map[string]*hcledit.Editor
	// These follow the edits. items is keyed in lower case.
	items      map[string]declared
	workspaces map[string]*spec.Workspace
	off        map[spec.Address][]spec.Off
	apps       []string
	// others holds the manifests beside this one, by folder, once a name is looked up in them.
	others map[string]*Draft
	// fault is the failure of an edit that returns no error. Commit reports it.
	fault error
}

// declared says where an address has its blocks.
type declared struct {
	address spec.Address
	// files holds the team's file before the local one, where both have a block.
	files []string
	// line is empty for a block that is not written yet.
	line string
}

// Open reads the manifest, or starts one without items where there is none yet.
func Open(r *target.Target) (*Draft, error) {
	read, err := documents(r)
	if err != nil {
		return nil, err
	}
	d := &Draft{r: r, From: r.Dir, others: map[string]*Draft{}, read: read, base: read}
	if r.AtUserLevel() {
		d.From = "."
	}
	if read == nil {
		apps := appsInUse(r.Host, r.Dir)
		if apps == nil {
			apps = usualApps()
		}
		d.base = []spec.Document{{Name: spec.ManifestFile, Data: []byte("apps = " + spec.QuoteList(apps) + "\n")}}
	}
	manifest, err := spec.Decode(r.Role(), d.base, app.Builtin.Names())
	if err != nil {
		return nil, err
	}
	d.start(manifest)
	return d, nil
}

// documents reads the manifest's files, of which there may be none at all.
func documents(r *target.Target) ([]spec.Document, error) {
	read, err := r.Documents(new(disk.Tracker))
	if errors.Is(err, target.ErrNoManifest) {
		if _, local := os.Lstat(filepath.Join(r.Dir, spec.LocalFile)); r.AtUserLevel() || local != nil {
			return nil, nil
		}
	}
	return read, err
}

func (d *Draft) start(m *spec.Manifest) {
	d.manifest, d.apps, d.workspaces = m, slices.Clone(m.Apps), maps.Clone(m.Workspaces)
	d.editors, d.items, d.off = map[string]*hcledit.Editor{}, map[string]declared{}, map[spec.Address][]spec.Off{}
	for _, item := range m.Items {
		files := []string{item.At.Filename}
		if item.Team != nil {
			files = []string{item.Team.At.Filename, item.At.Filename}
		}
		d.items[itemKey(item.Address)] = declared{item.Address, files, spec.Line(item.At)}
	}
	for _, off := range m.Off {
		d.off[off.Target] = append(d.off[off.Target], off)
	}
}

func itemKey(address spec.Address) string { return strings.ToLower(string(address)) }

// Manifest is the manifest as it was read, without the pending edits.
func (d *Draft) Manifest() *spec.Manifest { return d.manifest }

func find(documents []spec.Document, name string) spec.Document {
	if i := slices.IndexFunc(documents, func(d spec.Document) bool { return d.Name == name }); i >= 0 {
		return documents[i]
	}
	return spec.Document{Name: name}
}

func (d *Draft) editor(file string) (*hcledit.Editor, error) {
	if e := d.editors[file]; e != nil {
		return e, nil
	}
	document := find(d.base, file)
	switch {
	case file == spec.LocalFile && d.r.AtUserLevel():
		return nil, fmt.Errorf("only a project has an %s, since the user manifest is yours alone; leave out --local", spec.LocalFile)
	case document.Data == nil && file != spec.ManifestFile && file != spec.LocalFile:
		return nil, fmt.Errorf("%s is not one of the manifest's files; use %s or %s", file, spec.ManifestFile, spec.LocalFile)
	}
	e, err := hcledit.Edit(document)
	if err == nil {
		d.editors[file] = e
	}
	return e, err
}

// Add appends a block to spec.ManifestFile or spec.LocalFile.
func (d *Draft) Add(file string, block spec.Block) error {
	address := spec.Kind(block.Type).Address(block.Label)
	if taken, ok := d.items[itemKey(address)]; ok && taken.line == "" {
		return fmt.Errorf("%s is being added twice; choose another name for one with --name", taken.address)
	} else if ok {
		return fmt.Errorf("%s is already declared at %s; choose another name with --name", taken.address, taken.line)
	}
	e, err := d.editor(file)
	if err == nil {
		err = e.Append(block)
	}
	if err == nil {
		d.items[itemKey(address)] = declared{address: address, files: []string{file}}
	}
	return err
}

// files lists the files that hold a block for an address.
func (d *Draft) files(address spec.Address) []string {
	if item := d.items[itemKey(address)]; item.address == address {
		return item.files
	}
	return nil
}

func undeclared(address spec.Address) error {
	return fmt.Errorf("%s is not declared in this manifest; run loadout status to list the items", address)
}

// Set gives an item's attribute an HCL expression, or removes it where that is
// "". Where the local manifest overrides the item, it edits that block.
func (d *Draft) Set(address spec.Address, name, expression string) error {
	files := d.files(address)
	if files == nil {
		return undeclared(address)
	}
	e, err := d.editor(files[len(files)-1])
	if err != nil {
		return err
	}
	return e.Set(hcledit.HeaderOf(address), name, expression)
}

// Remove takes out an item's block, any local override of it, and each mention in an off list.
func (d *Draft) Remove(address spec.Address) error {
	files := d.files(address)
	if files == nil {
		return undeclared(address)
	}
	for _, file := range files {
		e, err := d.editor(file)
		if err != nil {
			return err
		}
		e.Remove(hcledit.HeaderOf(address))
	}
	delete(d.items, itemKey(address))
	_, err := d.dropOff(address, func(spec.Off) bool { return true })
	return err
}

// dropOff takes a target out of the chosen off lists, and returns the mentions that went.
func (d *Draft) dropOff(target spec.Address, chosen func(spec.Off) bool) (dropped []spec.Off, err error) {
	var kept []spec.Off
	for _, off := range d.off[target] {
		if !chosen(off) {
			kept = append(kept, off)
			continue
		}
		e, err := d.editor(off.At.Filename)
		if err != nil {
			return nil, err
		}
		header := hcledit.WorkspaceHeader(off.Workspace)
		if err := e.Exclude(header, "off", func(text string) bool { return spec.OffTarget(text) == target }); err != nil {
			return nil, err
		}
		e.Prune(header)
		dropped = append(dropped, off)
	}
	d.off[target] = kept
	return dropped, nil
}

// AddApps adds to the manifest's apps those that it lacks.
func (d *Draft) AddApps(names ...string) {
	for _, name := range names {
		if !slices.Contains(d.apps, name) {
			d.apps, d.fault = append(d.apps, name), cmp.Or(d.fault, d.addApp(name))
		}
	}
}

func (d *Draft) addApp(name string) error {
	for _, document := range d.base {
		e, err := d.editor(document.Name)
		if err != nil {
			return err
		}
		if document.Name != spec.LocalFile && e.Expression(hcledit.Header{}, "apps") != "" {
			return e.Include(hcledit.Header{}, "apps", name)
		}
	}
	e, err := d.editor(spec.ManifestFile)
	if err != nil {
		return err
	}
	return e.Include(hcledit.Header{}, "apps", name)
}

// usualApps are the apps of a new manifest where none is found in use.
func usualApps() []string { return []string{"claude-code", "codex", "cursor"} }
