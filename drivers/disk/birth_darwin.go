package disk

import (
	"fmt"
	"syscall"
)

// birth names a folder by its inode and the time when it was made.
func birth(dir string) string {
	var stat syscall.Stat_t
	if syscall.Stat(dir, &stat) != nil {
		return ""
	}
	return fmt.Sprint(stat.Ino, stat.Birthtimespec.Nano())
}
