package disk

import (
	"os"
	"path/filepath"

	"github.com/loadout/loadout/spec"
)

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
				return Create(filepath.Join(root, file.Path), data, file.Mode(), false)
			})
		}
		if err != nil {
			return nil, err
		}
	}
	return append(dirs, "."), nil
}
