package disk

import (
	"errors"
	"fmt"
	"io/fs"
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

// Exists reports whether there is anything at a path, a dangling link included.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Cause is an error without the path that the message around it already names.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		return linkErr.Err
	}
	return err
}

// Repository is the root of the git work tree that holds dir, or "".
func (t *Tracker) Repository(dir string) string {
	return Upward(dir, func(dir string) bool {
		_, err := t.Kind(filepath.Join(dir, ".git"))
		return err == nil
	})
}
