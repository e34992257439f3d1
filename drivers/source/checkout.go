package source

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/worktree"
	"github.com/loadout/loadout/spec"
)

var (
	// ErrIgnored is wrapped by the error for a path that git ignores and does not track.
	ErrIgnored = errors.New("git ignores it, so no teammate has it")
	// ErrGitFolder is wrapped by the error for a path in .git.
	ErrGitFolder = errors.New("it is among git's own files, which are no source")
)

// withheldError is a file that a teammate would not have, and so counts as missing.
type withheldError struct{ error }

func (e withheldError) Unwrap() []error { return []error{e.error, fs.ErrNotExist} }

// Checkout tells which files of a project a teammate would have too. It is safe for concurrent use.
type Checkout struct {
	Files *disk.Tracker
	Host  spec.Host
	// Root is the real path of the project's top folder. No rule from above it counts.
	Root string

	mu    sync.Mutex
	trees map[string]*worktree.Tree
}

// Admit fails for a real path below Root that a teammate would not have, however
// the path is spelt. It also fails where git cannot be asked.
func (c *Checkout) Admit(real string) error {
	relative, err := filepath.Rel(c.Root, real)
	if err != nil || relative == "." {
		return err
	}
	path := c.Root
	for name := range strings.SplitSeq(relative, string(filepath.Separator)) {
		if path, err = entryPath(c.Files, path, name); err != nil {
			return err
		}
	}
	kind, _ := c.Files.Kind(path) // What is missing is judged as a file.
	return c.admit(path, kind.IsDir())
}

// admit asks the work tree that holds a path, and then each work tree that holds that one.
func (c *Checkout) admit(path string, isDir bool) error {
	for c != nil && path != c.Root {
		root := c.Files.Repository(filepath.Dir(path))
		if !spec.Inside(c.Root, root) {
			break
		}
		tree := c.tree(root)
		if tree.Unshared(path, isDir) {
			return withheldError{ErrIgnored}
		}
		if err := tree.Err(); err != nil {
			// The cause is not wrapped, since a missing git must not pass for a missing source.
			return fmt.Errorf("%s; check that git status works there", err.Error())
		}
		path, isDir = root, true
	}
	return nil
}

// Tracks reports whether git tracks the file at a real path, and each submodule
// on the way to it. Where git cannot be asked, the answer is no.
func (c *Checkout) Tracks(real string) bool {
	for real != c.Root {
		root := c.Files.Repository(filepath.Dir(real))
		if !spec.Inside(c.Root, root) {
			return false
		}
		if tree := c.tree(root); !tree.Tracks(real) || tree.Err() != nil {
			return false
		}
		real = root
	}
	return true
}

// Ignored names what Folder leaves out below a real path, relative to that path.
func (c *Checkout) Ignored(real string) (names []string, err error) {
	err = c.walk(real, func(path string, ignored bool) {
		if ignored {
			names = append(names, shown(filepath.ToSlash(strings.TrimPrefix(path, real+string(filepath.Separator)))))
		}
	})
	return names, err
}

// Admitted lists the real paths of the files at or below a real path that git does not ignore.
func (c *Checkout) Admitted(real string) (paths []string, err error) {
	err = c.walk(real, func(path string, ignored bool) {
		if !ignored {
			paths = append(paths, path)
		}
	})
	return paths, err
}

// walk visits each file at or below a path. It visits an ignored folder in place of its files.
func (c *Checkout) walk(path string, visit func(path string, ignored bool)) error {
	kind, err := c.Files.Kind(path)
	if err == nil {
		err = c.admit(path, kind.IsDir())
	}
	switch ignored := errors.Is(err, ErrIgnored); {
	case err != nil && !ignored:
		return err
	case ignored || !kind.IsDir():
		visit(path, ignored)
		return nil
	}
	entries, err := c.Files.ReadDir(path)
	for _, entry := range entries {
		if err == nil && !isClutter(entry.Name()) {
			err = c.walk(filepath.Join(path, entry.Name()), visit)
		}
	}
	return err
}

func (c *Checkout) tree(root string) *worktree.Tree {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.trees == nil {
		c.trees = map[string]*worktree.Tree{}
	}
	if c.trees[root] == nil {
		c.trees[root] = worktree.Open(c.Files, c.Host, root)
	}
	return c.trees[root]
}

// Folder is the function Folder, without what a teammate would not have.
func (c *Checkout) Folder(dir string) *Snapshot { return folder(c.Files, dir, c) }

// plainName matches a name that can differ from its entry's only in the case of ASCII letters, which git allows for.
var plainName = spec.LazyPattern(`^[\w. -]*[\w-]$`)

// entryPath joins a name to a folder as the folder lists it, and refuses .git. Windows
// and macOS find a file under other names too, such as GIT~1, which no ignore rule matches.
func entryPath(files *disk.Tracker, dir, name string) (string, error) {
	if !plainName().MatchString(name) {
		name = cmp.Or(listedName(files, dir, name), name)
	}
	if strings.EqualFold(name, ".git") {
		return "", withheldError{ErrGitFolder}
	}
	return filepath.Join(dir, name), nil
}

// listedName is the name of the entry that a name leads to, or "".
func listedName(files *disk.Tracker, dir, name string) (listed string) {
	named, err := files.Lstat(filepath.Join(dir, name))
	if err != nil {
		return ""
	}
	entries, _ := files.ReadDir(dir) // Reading the source reports the fault.
	for _, entry := range entries {
		if entry.Name() == name {
			return name
		}
	}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && os.SameFile(info, named) {
			return entry.Name()
		}
	}
	return ""
}
