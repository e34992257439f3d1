package disk

import (
	"io/fs"
	"os"
)

// stamp is what git's index keeps of a file: enough to see any change without
// reading it. The zero stamp is a missing file.
type stamp struct {
	size, mtime, ctime int64
	inode              uint64
	// mode is one more than the file's mode, so that no file has the zero stamp.
	mode uint64
}

func stampOf(info fs.FileInfo) stamp {
	if info == nil {
		return stamp{}
	}
	s := stamp{size: info.Size(), mtime: info.ModTime().UnixNano(), mode: uint64(info.Mode()) + 1}
	s.ctime, s.inode = changeTimeAndInode(info)
	return s
}

// stampAt looks at a path without following a last link.
func stampAt(path string) stamp {
	info, _ := os.Lstat(path)
	return stampOf(info)
}

// kind gives the file's type bits. A missing file has all of them.
func (s stamp) kind() fs.FileMode { return fs.FileMode(s.mode - 1).Type() }
