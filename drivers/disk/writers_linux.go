package disk

import (
	"errors"

	"golang.org/x/sys/unix"
)

// writersOf takes a read lease and gives it back at once. The kernel refuses one
// while the file is open for writing.
func writersOf(path string) writers {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return writersUnknown
	}
	defer unix.Close(fd)
	_, err = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_RDLCK)
	switch {
	case errors.Is(err, unix.EAGAIN):
		return writersSome
	case err != nil:
		return writersUnknown
	}
	_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_UNLCK) // Closing the file ends the lease too.
	return writersNone
}
