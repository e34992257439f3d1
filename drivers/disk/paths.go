package disk

import (
	"fmt"
	"os"
	"path/filepath"
)

// RealDir gives the absolute path of an existing folder, with links resolved.
func RealDir(dir string) (string, error) {
	path, err := filepath.Abs(dir)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if IsMissing(err) {
		return "", fmt.Errorf("the folder %s does not exist", dir)
	}
	return path, err
}

// Upward gives the nearest of dir and the folders above it that matches, or "".
func Upward(dir string, matches func(string) bool) string {
	for !matches(dir) {
		if dir == filepath.Dir(dir) {
			return ""
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// Inside reports whether path is dir or lies below it. Both are clean and absolute.
func Inside(dir, path string) bool {
	if len(path) < len(dir) || path[:len(dir)] != dir {
		return false
	}
	return len(path) == len(dir) || os.IsPathSeparator(path[len(dir)]) || os.IsPathSeparator(dir[len(dir)-1])
}

// Repository is the root of the git work tree that holds dir, or "".
func (t *Tracker) Repository(dir string) string {
	return Upward(dir, func(dir string) bool {
		_, err := t.Kind(filepath.Join(dir, ".git"))
		return err == nil
	})
}
