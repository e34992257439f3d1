package reconcile

import (
	"os"
	"path/filepath"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

// missingRoots finds the package folders that approved servers run from, and
// that the data folder lacks.
func (u *run) missingRoots() map[string]spec.Tree {
	missing := map[string]spec.Tree{}
	for address, item := range u.items {
		if item.Server != nil && item.Server.Root != "" && !u.next.stopped[address] {
			if dir := state.RootDir(u.Host, item.Server.Root); !u.exists(dir) {
				missing[u.realPath(dir)] = item.RootFiles
			}
		}
	}
	return missing
}

// placeRoot makes a package folder whole or not at all. Its name is its digest.
func (t *transaction) placeRoot(dir string, files spec.Tree) error {
	staged := disk.TempName(dir, t.unique)
	defer os.RemoveAll(staged)
	if err := os.MkdirAll(staged, 0o700); err != nil {
		return err
	}
	if _, err := WriteTree(staged, files); err != nil {
		return err
	}
	defer t.files.Wrote(dir, "")
	return os.Rename(staged, dir)
}

// WriteTree writes files into an empty folder, and lists the folders that they are in.
func WriteTree(root string, files spec.Tree) (dirs []string, err error) {
	made := map[string]bool{".": true}
	var makeDir func(dir string) error
	makeDir = func(dir string) error {
		if made[dir] {
			return nil
		}
		if err := makeDir(filepath.Dir(dir)); err != nil {
			return err
		}
		made[dir], dirs = true, append(dirs, dir)
		return os.Mkdir(filepath.Join(root, dir), 0o777)
	}
	for _, file := range files {
		err := makeDir(filepath.Dir(file.Path))
		if err == nil {
			err = file.Use(func(data []byte) error {
				return disk.Create(filepath.Join(root, file.Path), data, file.Mode(), false)
			})
		}
		if err != nil {
			return nil, err
		}
	}
	return append(dirs, "."), nil
}
