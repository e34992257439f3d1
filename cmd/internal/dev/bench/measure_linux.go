package main

import (
	"errors"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func peakMB(state *os.ProcessState) float64 {
	return float64(state.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
}

// flushDisk keeps one run's unwritten files from being charged to the next run's fsync.
func flushDisk() { syscall.Sync() }

// killAndWait returns once the process has ended. It need not be a child of this one.
func killAndWait(pid int) error {
	fd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	err = unix.PidfdSendSignal(fd, unix.SIGKILL, nil, 0)
	for ended := 0; err == nil && ended < 1 || errors.Is(err, unix.EINTR); {
		ended, err = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, -1)
	}
	return err
}

// cpuTime reads a running process's own clock, since /proc counts in steps of 10 ms.
func (s *session) cpuTime(pid int) time.Duration {
	var used unix.Timespec
	// This is the id that clock_getcpuclockid(3) gives.
	s.check(unix.ClockGettime(int32(^pid<<3|2), &used))
	return time.Duration(used.Nano())
}
