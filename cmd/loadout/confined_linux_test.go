package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func init() { programs["confined"] = confined }

// confined is a program that runs its arguments with no privilege, so that
// permissions hold for root too, and within these limits:
//
//	-file BYTES    the largest file that it can write
//	-memory MB     its peak resident memory
//	-cpu SECONDS   its processor time
//	-peak FILE     where to write that peak, in MB
//
// It exits as the command did, or with 99 where that broke a limit or died. It
// stays as the parent because a child's peak starts from that of its parent,
// and the test's own is high.
func confined() {
	flags := flag.NewFlagSet("confined", flag.PanicOnError)
	file, memory, cpu := flags.Int64("file", -1, ""), flags.Int64("memory", 500, ""), flags.Int64("cpu", 10, "")
	peakFile := flags.String("peak", os.DevNull, "")
	_ = flags.Parse(os.Args[1:])
	// The hard cap only protects the machine. The test judges the peak.
	data := (*memory + 1024) << 20
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		// The race detector maps far more than it uses, and shadows all that is used.
		data, *memory, *cpu = -1, *memory*5, *cpu*10
	}
	// Privileges belong to a thread, and a child gets those of the one that starts it.
	runtime.LockOSThread()
	err := errors.Join(
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &new([2]unix.CapUserData)[0]))
	for resource, limit := range map[int]int64{unix.RLIMIT_FSIZE: *file, unix.RLIMIT_DATA: data, unix.RLIMIT_CPU: *cpu} {
		if limit >= 0 {
			err = errors.Join(err, unix.Setrlimit(resource, &unix.Rlimit{Cur: uint64(limit), Max: uint64(limit)}))
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), max(2*giveUp, 2*time.Duration(*cpu)*time.Second))
	cmd := exec.CommandContext(ctx, flags.Arg(0), flags.Args()[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err == nil {
		err = cmd.Run()
	}
	cancel()
	if cmd.ProcessState != nil && cmd.ProcessState.Exited() {
		//nolint:unconvert // It has 32 bits on some systems.
		peak := int64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) >> 10
		_ = os.WriteFile(*peakFile, fmt.Append(nil, peak), 0o600) // Whoever asked for it reads it.
		if peak <= *memory {
			os.Exit(cmd.ProcessState.ExitCode())
		}
		err = fmt.Errorf("it took %d MB of memory", peak)
	}
	fmt.Fprintf(os.Stderr, "confined to %d MB and %d s: %v\n", *memory, *cpu, err)
	os.Exit(99)
}
