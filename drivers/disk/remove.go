package disk

import (
	"os"
	"path/filepath"
	"sync"
)

// removalsAtOnce is high, since a deletion mostly waits for the disk.
const removalsAtOnce = 64

// Discard deletes as much as it can of some files and folders, and follows no link.
func Discard(paths ...string) {
	slots := make(chan struct{}, removalsAtOnce)
	var remove func(paths []string)
	remove = func(paths []string) {
		var group sync.WaitGroup
		for _, path := range paths {
			one := func() {
				if err := os.Remove(path); err != nil && !IsMissing(err) {
					remove(entriesOf(path))
					_ = os.Remove(path)
				}
			}
			select {
			case slots <- struct{}{}:
				group.Go(func() { one(); <-slots })
			default:
				one()
			}
		}
		group.Wait()
	}
	remove(paths)
}

func entriesOf(dir string) (paths []string) {
	if info, err := os.Lstat(dir); err != nil || info.Mode().Type() != os.ModeDir {
		return nil
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return paths
}
