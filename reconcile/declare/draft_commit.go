package declare

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/worktree"
	"github.com/loadout/loadout/spec"
)

// Change is one file of a manifest, as it is and as Commit would leave it. Before is nil for a new file.
type Change struct {
	Name          string
	Before, After []byte
}

// ErrStale is wrapped by the error for a draft whose files someone else has changed.
var ErrStale = errors.New("changed while this edit was being made")

// edited is the manifest's files with the pending edits, in the order that they are read in.
func (d *Draft) edited() []spec.Document {
	all := slices.Clone(d.base)
	if find(all, spec.ManifestFile).Data == nil {
		all = slices.Insert(all, 0, spec.Document{Name: spec.ManifestFile})
	}
	if find(all, spec.LocalFile).Data == nil {
		all = append(all, spec.Document{Name: spec.LocalFile})
	}
	for i, document := range all {
		if e := d.editors[document.Name]; e != nil {
			if data := e.Bytes(); len(data) > 0 || document.Data != nil {
				all[i].Data = data
			}
		}
	}
	return slices.DeleteFunc(all, func(document spec.Document) bool { return document.Data == nil })
}

// Changed lists the files that Commit would write.
func (d *Draft) Changed() []Change { return changes(d.read, d.edited()) }

func changes(before, after []spec.Document) []Change {
	var list []Change
	for _, document := range after {
		if old := find(before, document.Name).Data; old == nil || !bytes.Equal(old, document.Data) {
			list = append(list, Change{document.Name, old, document.Data})
		}
	}
	return list
}

// Commit writes the edits, unless the result has faults or a file has changed
// since it was read. The draft then stands for the new manifest.
func (d *Draft) Commit() error {
	edited := d.edited()
	pending := changes(d.read, edited)
	if d.fault != nil || pending == nil {
		return d.fault
	}
	size := 0
	for _, document := range edited {
		size += len(document.Data)
	}
	if size > spec.MaxManifest {
		return fmt.Errorf("%s: with this edit the manifest would be larger than the limit of %d MB; add less", pending[0].Name, spec.MaxManifest>>20)
	}
	manifest, err := spec.Decode(d.r.Role(), edited, app.Builtin.Names())
	if err != nil {
		return fmt.Errorf("nothing was written, since the manifest would have faults:\n%w", err)
	}
	unlock, err := d.r.Store().Lock(context.Background(), d.r.Progress)
	if err != nil {
		return err
	}
	defer unlock()
	now, err := documents(d.r)
	if err != nil {
		return err
	}
	if stale := append(changes(d.read, now), changes(now, d.read)...); stale != nil {
		return fmt.Errorf("%s %w, so nothing was written; try again", stale[0].Name, ErrStale)
	}
	if err := d.write(pending); err != nil {
		return err
	}
	d.read, d.base = edited, edited
	d.start(manifest)
	return nil
}

// write changes all the files or none.
func (d *Draft) write(pending []Change) error {
	if err := os.MkdirAll(d.r.Dir, 0o777); err != nil {
		return err
	}
	if last := pending[len(pending)-1]; last.Name == spec.LocalFile && last.Before == nil {
		if err := d.hideLocal(); err != nil {
			return fmt.Errorf("git cannot be told to ignore %s: %w; add it to .gitignore", spec.LocalFile, err)
		}
	}
	for i, change := range pending {
		err := disk.Rewrite(filepath.Join(d.r.Dir, change.Name), change.After)
		if err == nil {
			continue
		}
		err = fmt.Errorf("%s cannot be written: %w", change.Name, err)
		for _, done := range pending[:i] {
			if path := filepath.Join(d.r.Dir, done.Name); done.Before == nil {
				err = errors.Join(err, os.Remove(path))
			} else {
				err = errors.Join(err, disk.Rewrite(path, done.Before))
			}
		}
		return err
	}
	return nil
}

// hideLocal puts the local manifest on git's private ignore list, so that it
// cannot be committed by mistake before the next apply.
func (d *Draft) hideLocal() error {
	files, path := new(disk.Tracker), filepath.Join(d.r.Dir, spec.LocalFile)
	root := files.Repository(d.r.Dir)
	if root == "" {
		return nil
	}
	tree := worktree.Open(files, d.r.Host, root)
	if tree.Ignores(path, false) {
		return nil
	}
	// Other manifests keep regions in the same list.
	unlock, err := d.r.Store().LockWrites(context.Background(), d.r.Progress)
	if err != nil {
		return err
	}
	defer unlock()
	list, err := files.ReadFile(tree.Exclude, spec.MaxManifest)
	if err != nil && !disk.IsMissing(err) {
		return err
	}
	line := tree.Pattern(path)
	if slices.Contains(strings.Split(string(spec.PlainText(list)), "\n"), line) {
		return nil
	}
	if len(list) > 0 && !bytes.HasSuffix(list, []byte("\n")) {
		line = "\n" + line
	}
	if err := os.MkdirAll(filepath.Dir(tree.Exclude), 0o777); err != nil {
		return err
	}
	return disk.Rewrite(tree.Exclude, append(list, line+"\n"...))
}
