package reconcile

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/state"
)

// sweep deletes what was staged, and the folders that are left empty.
func (t *transaction) sweep(journal *state.Journal) {
	// Each folder is pruned up to, and not including, the one that it maps to.
	parents := map[string]string{}
	staged := slices.DeleteFunc(slices.Clone(journal.Staged), func(path string) bool { return !strings.HasSuffix(path, disk.TempSuffix) })
	disk.Discard(staged...) // What cannot be deleted is hidden from the apps all the same.
	for _, path := range staged {
		parents[filepath.Dir(path)] = t.Dir
	}
	home := t.realPath("~")
	for _, res := range t.resources {
		if res.Want == nil || res.change.Action != "" {
			for _, target := range res.targets() {
				parents[filepath.Dir(target.path)] = cmp.Or(t.confines(res), home)
			}
		}
	}
	for parent, top := range parents {
		disk.Upward(parent, func(dir string) bool {
			if dir == top || !disk.Inside(top, dir) || slices.Contains(journal.EmptyDirs, dir) {
				return true
			}
			return isThere(dir) && (!isEmptyDir(dir) || os.Remove(dir) != nil)
		})
	}
}

func isThere(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isEmptyDir(path string) bool {
	dir, err := os.Open(path)
	if err != nil {
		return false
	}
	defer dir.Close()
	_, err = dir.Readdirnames(1)
	return errors.Is(err, io.EOF)
}
