package reconcile

import (
	"context"
	"os"
	"path"
	"path/filepath"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/spec"
)

// folderWrite replaces or removes a whole folder.
type folderWrite struct {
	*transaction
	place
	res *resource
	// fresh is where the new content is staged, and old where the present goes.
	fresh, old string
	// dirs lists the folders of the new content, the top one as ".".
	dirs []string
}

// newFolderWrite stages beside the skills folder and not in it, where some
// apps would load even a hidden folder.
func (t *transaction) newFolderWrite(res *resource) *folderWrite {
	beside := filepath.Dir(res.path)
	if beside == t.confines(res) {
		beside = res.path
	}
	staged, name := disk.TempName(beside, t.unique), filepath.Base(res.path)
	return &folderWrite{
		transaction: t, res: res, place: res.place(staged),
		fresh: filepath.Join(staged, "new-"+name), old: filepath.Join(staged, "old-"+name),
	}
}

func (w *folderWrite) stage() (err error) {
	if w.res.change.Backup {
		for _, file := range w.res.Found.Files {
			if err := file.Use(func(data []byte) error { return w.saveFound(file, data) }); err != nil {
				return err
			}
		}
	}
	for _, dir := range []string{w.staged, filepath.Dir(w.path)} {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		}
	}
	// A folder that moves to another parent is itself written to.
	for _, dir := range []string{filepath.Dir(w.path), w.path} {
		if err := disk.Writable(dir); err != nil && !disk.IsMissing(err) {
			return err
		}
	}
	if w.res.content() == nil {
		return nil
	}
	if err = os.Mkdir(w.fresh, 0o777); err == nil {
		w.dirs, err = WriteTree(w.fresh, w.res.content().Files)
	}
	return err
}

// saveFound backs up one file. Of a link it keeps the target, under a name that says so.
func (w *folderWrite) saveFound(file spec.File, data []byte) error {
	if isSpecial(file) {
		file.Path += linkSuffix
	}
	return w.save(w.name+"/"+file.Path, data, file.Exec)
}

// linkSuffix ends the name of the backup of a link.
const linkSuffix = ".loadout-link"

func (w *folderWrite) commit(context.Context) error {
	occupied := w.res.Found.Exists || isThere(w.path)
	if occupied && !w.stillAsFound() {
		return errJustChanged
	}
	if w.res.content() == nil {
		defer w.files.Wrote(w.path, "")
		return os.Rename(w.path, w.old)
	}
	if err := w.moveIn(occupied); err != nil {
		return err
	}
	if err := w.respell(); err != nil {
		return err
	}
	for _, dir := range w.dirs {
		w.files.Wrote(filepath.Join(w.path, dir), "")
	}
	for _, file := range w.res.content().Files {
		w.files.Wrote(filepath.Join(w.path, file.Path), file.Digest)
	}
	return nil
}

// stillAsFound also has the tracker forget the present content, which is about to go.
func (w *folderWrite) stillAsFound() bool {
	present := map[string]bool{w.path: true}
	for _, file := range w.res.Found.Files {
		for inner := file.Path; inner != "."; inner = path.Dir(inner) {
			present[filepath.Join(w.path, inner)] = true
		}
	}
	for inner := range present {
		if !w.files.Still(inner) {
			return false
		}
		w.files.Forget(inner)
	}
	return true
}

// moveIn leaves no moment without the folder, where the file system allows that.
func (w *folderWrite) moveIn(occupied bool) error {
	if occupied {
		if disk.Exchange(w.fresh, w.path) == nil {
			return nil
		}
		if err := os.Rename(w.path, w.old); err != nil {
			return err
		}
		w.step()
	}
	err := os.Rename(w.fresh, w.path)
	if err != nil {
		_ = os.Rename(w.old, w.path) // The old content, if any, is better than none.
	}
	return err
}
