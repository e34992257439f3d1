// Package worktree tells which files of a git work tree are tracked or ignored,
// so that personal entries stay out of what a team shares. It writes nothing.
package worktree

import (
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/spec"
)

const maxFile = 1 << 30

// Tree is one work tree. It is not safe for concurrent use.
type Tree struct {
	// Root is the top folder, and Exclude the path of git's private ignore file.
	Root, Exclude string

	files    *disk.Tracker
	host     spec.Host
	gitDir   string
	patterns map[string][]gitignore.Pattern

	// index is read on first use, and is nil unless it spells out every path.
	index []byte
	// asked counts the calls of Tracks, and tracked is git's own sorted list.
	asked   int
	tracked func() ([]string, error)
}

// Open reads the work tree whose top folder is root.
func Open(files *disk.Tracker, host spec.Host, root string) *Tree {
	t := &Tree{Root: root, files: files, host: host, gitDir: gitDir(files, root), patterns: map[string][]gitignore.Pattern{}}
	t.Exclude, t.tracked = filepath.Join(commonDir(files, t.gitDir), "info", "exclude"), sync.OnceValues(t.list)
	return t
}

// gitDir allows for a linked work tree or a submodule, where .git is a file that names the real folder.
func gitDir(files *disk.Tracker, root string) string {
	return follow(files, root, ".git", "gitdir:", filepath.Join(root, ".git"))
}

func commonDir(files *disk.Tracker, gitDir string) string {
	return follow(files, gitDir, "commondir", "", gitDir)
}

func follow(files *disk.Tracker, dir, name, prefix, otherwise string) string {
	if kind, err := files.Kind(filepath.Join(dir, name)); err != nil || !kind.IsRegular() {
		return otherwise
	}
	data, _ := files.ReadFile(filepath.Join(dir, name), 1<<20)
	target := strings.TrimSpace(strings.TrimPrefix(string(data), prefix))
	if !filepath.IsAbs(target) {
		target = filepath.Join(dir, target)
	}
	// A checkout can ship such a file, so it counts only if it leads to a git folder.
	if _, err := files.Kind(filepath.Join(target, "HEAD")); err != nil {
		return otherwise
	}
	return target
}

// Relative is a real path as git names it.
func (t *Tree) Relative(real string) string {
	relative, _ := filepath.Rel(t.Root, real)
	return filepath.ToSlash(relative)
}

// Ignores reports whether the tree's own .gitignore files cover a real path.
func (t *Tree) Ignores(real string, isDir bool) bool {
	parts := strings.Split(t.Relative(real), "/")
	var patterns []gitignore.Pattern
	for depth := range parts {
		patterns = append(patterns, t.patternsIn(parts[:depth:depth])...)
		if gitignore.NewMatcher(patterns).Match(parts[:depth+1], isDir || depth < len(parts)-1) {
			return true
		}
	}
	return false
}

func (t *Tree) patternsIn(dir []string) []gitignore.Pattern {
	key := path.Join(dir...)
	patterns, known := t.patterns[key]
	if !known {
		data, _ := t.files.ReadFile(filepath.Join(t.Root, key, ".gitignore"), maxFile) // A missing one ignores nothing.
		for line := range strings.SplitSeq(string(spec.PlainText(data)), "\n") {
			if strings.TrimSpace(line) != "" && line[0] != '#' {
				patterns = append(patterns, gitignore.ParsePattern(line, dir))
			}
		}
		t.patterns[key] = patterns
	}
	return patterns
}

// EscapeGlob makes a path match only itself, for git and for the apps' globs.
func EscapeGlob(name string) string {
	var b strings.Builder
	for _, c := range name {
		if strings.ContainsRune(`\*?[]{}()!`, c) {
			b.WriteByte('\\')
		}
		b.WriteRune(c)
	}
	return b.String()
}
