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
func Folder(files *disk.Tracker, dir string) *Snapshot { return folder(files, dir, nil) }

func folder(files *disk.Tracker, dir string, checkout *Checkout) *Snapshot {
	return &Snapshot{rules: rules{raisable: true}, root: sync.OnceValues(func() (node, error) {
		real, err := files.Real(dir)
		if err != nil {
			return nil, err
		}
		root, err := (&localNode{files: files, checkout: checkout}).lookAt(real)
		if err != nil {
			return nil, err
		}
		if root.kind != kindDir {
			return nil, notFolderError(dir)
		}
		return root, nil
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
	// checkout, if set, decides which entries are there.
	checkout *Checkout
	// info is set for a file.
	info fs.FileInfo
}

// lookAt records only the kind of a folder, so that a change beside the path
// in use does not count as a change.
func (n *localNode) lookAt(path string) (*localNode, error) {
	mode, err := n.files.Kind(path)
	if disk.IsMissing(err) {
		return nil, &fs.PathError{Op: "find", Path: path, Err: fs.ErrNotExist}
	} else if err != nil {
		return nil, err
	}
	return n.entry(path, mode)
}

// entry makes the node of something in n, which denies whatever n does.
func (n *localNode) entry(path string, mode fs.FileMode) (*localNode, error) {
	e := &localNode{files: n.files, path: path, checkout: n.checkout}
	e.name, e.kind, e.denied = filepath.Base(path), kindOf(mode), n.denied
	if e.kind == kindFile {
		info, err := n.files.Lstat(path)
		if err != nil {
			return nil, err
		}
		e.info, e.kind, e.size, e.exec = info, kindOf(info.Mode()), info.Size(), info.Mode()&0o100 != 0
		e.denied |= spec.DeniedBy(info.Mode())
	}
	return e, nil
}

func (n *localNode) child(name string) (node, error) {
	// On Windows, a name can hold a backslash or a drive.
	if !filepath.IsLocal(name) || filepath.Base(name) != name {
		return nil, errOutside
	}
	path, err := entryPath(n.files, n.path, name)
	if err != nil {
		return nil, err
	}
	child, err := n.lookAt(path)
	if err != nil {
		return nil, err
	}
	return child, n.checkout.admit(path, child.kind == kindDir)
}

func (n *localNode) children() ([]node, error) {
	entries, err := n.files.ReadDir(n.path)
	if err != nil {
		return nil, err
	}
	info, err := n.files.Lstat(n.path)
	if err != nil {
		return nil, err
	}
	// Whoever cannot enter a folder can read nothing in it.
	inside := *n
	inside.denied |= spec.DeniedBy(info.Mode()) & 0o011 * 0o7
	children := make([]node, 0, len(entries))
	for _, entry := range entries {
		if isClutter(entry.Name()) {
			continue
		}
		path := filepath.Join(n.path, entry.Name())
		if err := n.checkout.admit(path, entry.IsDir()); errors.Is(err, ErrIgnored) {
			continue
		} else if err != nil {
			return nil, err
		}
		child, err := inside.entry(path, entry.Type())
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
