//go:build !linux && !darwin

package disk

import "io/fs"

// Windows offers neither without opening the file; git does without them too.
func changeTimeAndInode(info fs.FileInfo) (int64, uint64) { return info.ModTime().UnixNano(), 0 }
