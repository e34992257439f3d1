package disk

import "io/fs"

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

func (s stamp) sameKind(other stamp) bool {
	return fs.FileMode(s.mode-1).Type() == fs.FileMode(other.mode-1).Type()
}
