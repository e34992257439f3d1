package disk

import (
	"hash/maphash"
	"io/fs"
	"os"
	"path/filepath"
)

// Index tells whether a path differs from how some runs saw it. It keeps hashes
// only, so it is small enough to hold for good. The zero value knows no path.
type Index struct {
	seed  maphash.Seed
	looks map[uint64]look
}

type look struct {
	hash  uint64
	shape bool
}

// IndexOf condenses memories, and lists the folders in which a change to any
// of their paths would show.
func IndexOf(memories ...Memory) (index Index, folders map[string]bool) {
	index, folders = Index{maphash.MakeSeed(), map[uint64]look{}}, map[string]bool{}
	present := map[string]bool{}
	there := func(dir string) bool {
		if _, known := present[dir]; !known {
			info, err := os.Stat(dir)
			present[dir] = err == nil && info.IsDir()
		}
		return present[dir]
	}
	for _, m := range memories {
		for i, path := range m.paths {
			s, key := m.sights[i], maphash.String(index.seed, path)
			if old, ok := index.looks[key]; !ok || old.shape {
				index.looks[key] = index.look(s.stamp, s.shape)
			}
			isDir := s.stamp != stamp{} && fs.FileMode(s.stamp.mode-1).IsDir()
			switch {
			case isDir && s.shape: // It is only on the way to something else.
			case isDir:
				folders[path] = true
			default:
				if dir := Upward(filepath.Dir(path), there); dir != "" {
					folders[dir] = true
				}
			}
		}
	}
	return index, folders
}

func (x Index) look(s stamp, shape bool) look {
	if shape && s != (stamp{}) {
		s = stamp{mode: uint64(fs.FileMode(s.mode-1).Type()) + 1}
	}
	return look{maphash.Comparable(x.seed, s), shape}
}

// Changed reports whether a path was seen, and looks different now.
func (x Index) Changed(path string) bool {
	if x.looks == nil {
		return false
	}
	then, seen := x.looks[maphash.String(x.seed, path)]
	if !seen {
		return false
	}
	info, _ := os.Lstat(path)
	return x.look(stampOf(info), then.shape) != then
}
