//go:build unix

package disk

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner matters when root edits a user's file. Anyone else cannot give a
// file away, and goes on without.
func keepOwner(path string, like fs.FileInfo) {
	stat := like.Sys().(*syscall.Stat_t)
	_ = os.Lchown(path, int(stat.Uid), int(stat.Gid))
}
