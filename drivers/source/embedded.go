package source

import (
	"io/fs"
	"path"
)

// FS returns the content of fsys, which does not change.
func FS(fsys fs.FS) *Snapshot {
	root := fsNode(fsys, ".", meta{kind: kindDir})
	return &Snapshot{root: func() (node, error) { return root, nil }}
}

func fsNode(fsys fs.FS, name string, m meta) node {
	list := func() (children []node, _ error) {
		entries, err := fs.ReadDir(fsys, name)
		for _, entry := range entries {
			info, err := entry.Info()
			if err != nil {
				return nil, err
			}
			m := meta{name: info.Name(), kind: kindOf(info.Mode()), exec: info.Mode()&0o100 != 0, size: info.Size()}
			children = append(children, fsNode(fsys, path.Join(name, m.name), m))
		}
		return children, err
	}
	content := func() ([]byte, error) { return fs.ReadFile(fsys, name) }
	return &fixedNode{fixedFile: fixedFile{m, content}, list: list}
}
