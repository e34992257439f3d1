package reconcile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/edit"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/spec"
)

// observe finds what each slot holds now.
func (u *run) observe() {
	var firsts []*resource
	listed := map[string]bool{}
	for _, res := range u.resources {
		if res.Slot.Shared() && res.Found.Failure == "" && !listed[res.path] {
			listed[res.path], firsts = true, append(firsts, res)
		}
	}
	each(firsts, func(res *resource) { u.sharedAt(res.path, res.Slot.Path, res.Format) })
	for _, res := range firsts {
		if file := u.shared[res.path]; file.err == nil && app.NeedsStrictJSON(file.name) && !file.document.Strict() {
			u.warn("%s has comments or trailing commas, with which its apps skip the whole file; remove them", file.name)
		}
	}
	each(u.resources, func(res *resource) {
		var err error
		switch {
		case res.Found.Failure != "":
		case res.Slot.Form == spec.Folder:
			err = u.observeFolder(res)
		case res.Slot.Form == spec.WholeFile:
			var data []byte
			data, _, err = readWithin(&u.appFiles, u.files, res.path)
			res.Found = plan.Found{Exists: err == nil, Value: string(spec.PlainText(data)), Exposed: u.exposes(res)}
		case u.shared[res.path].format != res.Format:
			err = fmt.Errorf("it is the same file as %s, which has another syntax", u.shared[res.path].name)
		default:
			res.Found = u.shared[res.path].find(res.Slot)
		}
		if res.Found.Exists && res.Slot.Form != spec.Folder {
			if info, err := u.files.Lstat(res.path); err == nil {
				res.deniedNow = spec.DeniedBy(info.Mode())
			}
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			res.Found.Failure = unreadable(res.Slot.Path, err)
		}
	})
}

// sharedAt gives the shared file at a real path, which a run reads once.
func (u *run) sharedAt(path, name string, format edit.Format) *sharedFile {
	u.sharing.Lock()
	file := u.shared[path]
	u.sharing.Unlock()
	if file == nil {
		file = readSharedWithin(&u.appFiles, u.files, path, name, format)
		u.sharing.Lock()
		defer u.sharing.Unlock()
		u.shared[path] = file
	}
	return file
}

func (u *run) observeFolder(res *resource) error {
	if err := u.walk(res, res.path, ""); err != nil {
		return err
	}
	res.Found.Files.Sort()
	// A folder with no file in it is nobody's work.
	res.Found.Exists = len(res.Found.Files) > 0
	return nil
}

// walk lists an installed folder. Unlike a source it may hold anything, so a
// link or special file counts as content that loadout did not write.
func (u *run) walk(res *resource, dir, prefix string) error {
	entries, err := u.files.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path, file := filepath.Join(dir, entry.Name()), spec.File{Path: prefix + entry.Name()}
		if entry.IsDir() {
			if err := u.walk(res, path, file.Path+"/"); err != nil {
				return err
			}
			continue
		}
		if isLitter(file.Path) && !u.ships(res, file.Path) {
			continue
		}
		info, err := u.files.Lstat(path)
		if err != nil {
			return err
		}
		if info.Size() > maxAppFile && !u.ships(res, file.Path) {
			return fmt.Errorf("%s in it is %w of %d MB for a file that loadout did not write", file.Path, disk.ErrTooLarge, maxAppFile>>20)
		}
		if info.Mode().IsRegular() {
			file.Exec, file.Read = info.Mode()&0o100 != 0, func() ([]byte, error) { return os.ReadFile(path) }
			file.Denied = spec.DeniedBy(info.Mode())
			if file.Digest, err = u.files.Digest(path, info); err != nil {
				return err
			}
		} else {
			target, _ := os.Readlink(path)
			file.Digest, file.Read = special, func() ([]byte, error) { return []byte(target), nil }
		}
		res.Found.Files = append(res.Found.Files, file)
	}
	return nil
}

// special is the digest of a link, or of any other file that is not a regular one.
const special spec.Digest = "special"

func isSpecial(file spec.File) bool { return file.Digest == special }

// isLitter reports whether merely using a skill, or looking at it, makes such a file.
func isLitter(path string) bool {
	name := filepath.Base(path)
	return name == ".DS_Store" || name == "Thumbs.db" || strings.HasSuffix(name, ".pyc") && strings.Contains("/"+path, "/__pycache__/")
}

// ships reports whether a skill has, or had, a file of its own at path.
func (u *run) ships(res *resource, path string) bool {
	return slices.ContainsFunc([]*spec.Item{u.items[res.Address], u.applied[res.Address]}, func(item *spec.Item) bool {
		if item == nil {
			return false
		}
		_, ok := item.Files.Find(path)
		return ok
	})
}
