package source

import (
	"io/fs"
	"path"

	"github.com/loadout/loadout/spec"
)

// FS returns the content of fsys, which does not change.
func FS(fsys fs.FS) *Snapshot {
	root := &fsNode{meta: meta{kind: kindDir}, fsys: fsys, path: "."}
	return &Snapshot{root: func() (node, error) { return root, nil }}
}

type fsNode struct {
	meta
	fsys fs.FS
	path string
}

func (n *fsNode) below(info fs.FileInfo) node {
	m := meta{name: info.Name(), kind: kindOf(info.Mode()), exec: info.Mode()&0o100 != 0, size: info.Size()}
	return &fsNode{meta: m, fsys: n.fsys, path: path.Join(n.path, m.name)}
}

func (n *fsNode) child(name string) (node, error) {
	info, err := fs.Lstat(n.fsys, path.Join(n.path, name))
	if err != nil {
		return nil, err
	}
	return n.below(info), nil
}

func (n *fsNode) children() ([]node, error) {
	entries, err := fs.ReadDir(n.fsys, n.path)
	if err != nil {
		return nil, err
	}
	children := make([]node, len(entries))
	for i, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			return nil, err
		}
		children[i] = n.below(info)
	}
	return children, nil
}

func (n *fsNode) read() ([]byte, error) { return fs.ReadFile(n.fsys, n.path) }

func (n *fsNode) file() (spec.File, error) { return fixedFile(n) }
