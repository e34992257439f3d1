package source

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/spec"
)

// Folder returns the content of the absolute path dir, looking only through
// files. Links on the way to dir are followed, and any link below it is refused.
func Folder(files *disk.Tracker, dir string) *Snapshot {
	return &Snapshot{rules: rules{raisable: true}, root: sync.OnceValues(func() (node, error) {
		real, err := files.Real(dir)
		if err != nil {
			return nil, err
		}
		root, err := lookAt(files, real)
		if err == nil && root.describe().kind != kindDir {
			return nil, notFolderError(dir)
		}
		return root, err
	})}
}

// isClutter reports what git, Finder and Explorer leave in a folder.
func isClutter(name string) bool {
	return name == ".git" || name == ".DS_Store" || name == "Thumbs.db"
}

type localNode struct {
	meta
	files *disk.Tracker
	path  string
	// info is set for a file.
	info fs.FileInfo
}

// lookAt records only the kind of a folder, so that a change beside the path
// in use does not count as a change.
func lookAt(files *disk.Tracker, path string) (node, error) {
	mode, err := files.Kind(path)
	if disk.IsMissing(err) {
		return nil, &fs.PathError{Op: "find", Path: path, Err: fs.ErrNotExist}
	} else if err != nil {
		return nil, err
	}
	return newLocalNode(files, path, mode)
}

func newLocalNode(files *disk.Tracker, path string, mode fs.FileMode) (node, error) {
	n := &localNode{meta: meta{name: filepath.Base(path), kind: kindOf(mode)}, files: files, path: path}
	if n.kind == kindFile {
		info, err := files.Lstat(path)
		if err != nil {
			return nil, err
		}
		n.info, n.kind, n.size, n.exec = info, kindOf(info.Mode()), info.Size(), info.Mode()&0o100 != 0
	}
	return n, nil
}

func (n *localNode) child(name string) (node, error) {
	// On Windows, a name can hold a backslash or a drive.
	if !filepath.IsLocal(name) || filepath.Base(name) != name {
		return nil, errOutside
	}
	return lookAt(n.files, filepath.Join(n.path, name))
}

func (n *localNode) children() ([]node, error) {
	entries, err := n.files.ReadDir(n.path)
	if err != nil {
		return nil, err
	}
	children := make([]node, 0, len(entries))
	for _, entry := range entries {
		if isClutter(entry.Name()) {
			continue
		}
		child, err := newLocalNode(n.files, filepath.Join(n.path, entry.Name()), entry.Type())
		if err != nil {
			return nil, err
		}
		children = append(children, child)
	}
	return children, nil
}

func (n *localNode) read() ([]byte, error) {
	data, err := n.files.ReadFile(n.path, n.size)
	if errors.Is(err, disk.ErrTooLarge) {
		return nil, n.changed()
	}
	return data, err
}

func (n *localNode) file() (spec.File, error) {
	digest, err := n.files.Digest(n.path, n.info)
	return spec.File{Digest: digest, Read: func() ([]byte, error) {
		data, err := n.read()
		if err == nil && spec.DigestText(data) != digest {
			return nil, n.changed()
		}
		return data, err
	}}, err
}

func (n *localNode) changed() error {
	return fmt.Errorf("%s changed while it was in use; run the command again", shown(n.path))
}
