package disk

import (
	"fmt"
	"os"
	"syscall"
)

// birth names a folder by its file index and the time when it was made.
func birth(dir string) string {
	file, err := os.Open(dir)
	if err != nil {
		return ""
	}
	defer file.Close()
	var info syscall.ByHandleFileInformation
	if syscall.GetFileInformationByHandle(syscall.Handle(file.Fd()), &info) != nil {
		return ""
	}
	return fmt.Sprint(info.FileIndexHigh, info.FileIndexLow, info.CreationTime.Nanoseconds())
}
