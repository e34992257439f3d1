//go:build linux || darwin

package disk

import (
	"io/fs"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// HardLinked reports whether a file has more than one name.
func HardLinked(info fs.FileInfo) bool {
	return info != nil && info.Mode().IsRegular() && info.Sys().(*syscall.Stat_t).Nlink > 1
}

// sized makes a call that fills a buffer, and that gives the size it needs when it gets none.
func sized(call func([]byte) (int, error)) ([]byte, error) {
	size, err := call(nil)
	if err != nil || size == 0 {
		return nil, err
	}
	data := make([]byte, size)
	size, err = call(data)
	return data[:max(size, 0)], err
}

func attribute(path, name string) ([]byte, error) {
	return sized(func(buffer []byte) (int, error) { return unix.Getxattr(path, name, buffer) })
}

func setAttribute(path, name string, value []byte) error { return unix.Setxattr(path, name, value, 0) }

// copyAttributes copies the extended attributes that this user may set. On Linux they include the access list.
func copyAttributes(to, from string) {
	names, _ := sized(func(buffer []byte) (int, error) { return unix.Listxattr(from, buffer) })
	for name := range strings.FieldsFuncSeq(string(names), func(c rune) bool { return c == 0 }) {
		if value, err := attribute(from, name); err == nil {
			_ = setAttribute(to, name, value)
		}
	}
}
