//go:build unix

package mcp_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/loadout/loadout/drivers/mcp"
	"github.com/loadout/loadout/drivers/mcp/mcptest"
)

// running is false for a zombie, as a container may have nobody to reap orphans.
func running(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return syscall.Kill(pid, 0) == nil && !strings.Contains(string(stat), ") Z ")
}

// family gives a server, its watchdog and the grandchild named in file.
func family(t *testing.T, server int, file string) []int {
	watchdog, err := syscall.Getpgid(server)
	equal(t, "error", err, nil)
	grandchild, err := strconv.Atoi(lines(file)[0])
	equal(t, "error", err, nil)
	equal(t, "the grandchild runs", running(grandchild), true)
	return []int{server, watchdog, grandchild}
}

func awaitEnd(t *testing.T, pids []int) {
	for _, pid := range pids {
		eventually(t, fmt.Sprint("process ", pid, " ended"), func() bool { return !running(pid) })
	}
}

func TestCloseEndsAStubbornFamily(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "pid")
	c := connect(t, mcptest.Target("-stubborn", "-grandchild", file), mcp.Options{})
	pids := family(t, c.PID(), file)
	c.Close()
	awaitEnd(t, pids)
}

func TestCloseSendsSIGTERMBeforeSIGKILL(t *testing.T) {
	t.Parallel()
	var log logBuffer
	target := mcptest.Target()
	wrapper := `trap 'echo tidied >&2; exit' TERM; "$@"; sleep 60 & wait`
	target.Command = append([]string{"/bin/sh", "-c", wrapper, "wrapper"}, target.Command...)
	target.Env, target.Stderr = append(target.Env, "PATH=/usr/bin:/bin"), &log
	connect(t, target, mcp.Options{}).Close()
	equal(t, "tidied", strings.Contains(log.String(), "tidied"), true)
}

func TestDeathIsSeenWhileAGrandchildHoldsStdout(t *testing.T) {
	file := filepath.Join(t.TempDir(), "pid")
	c := connect(t, mcptest.Target("-grandchild", file), mcp.Options{})
	pids := family(t, c.PID(), file)
	equal(t, "kill", syscall.Kill(c.PID(), syscall.SIGKILL), nil)
	await(t, c.Done())
	equal(t, "cause", c.Err().Error(), "the server exited (signal: killed)")
	awaitEnd(t, pids)
}

func TestTheFamilyEndsWhenWeAreKilled(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "pid")
	holder := exec.CommandContext(t.Context(), mcptest.Command()[0], "hold", "-stubborn", "-grandchild", file)
	out, err := holder.StdoutPipe()
	equal(t, "error", errors.Join(err, holder.Start()), nil)
	var server int
	if _, err := fmt.Fscan(out, &server); err != nil {
		t.Fatal(err)
	}
	pids := family(t, server, file)
	equal(t, "kill", holder.Process.Kill(), nil)
	_ = holder.Wait()
	awaitEnd(t, pids)
}

func TestACallThatADeadChildNeverReadIsUndelivered(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows what is left in a pipe")
	}
	in, options := newInbox()
	c := connect(t, mcptest.Target(), options)
	_, read := start(c, "hang", `{}`)
	in.next(t, "notifications/progress")
	call(t, c, "freeze", `{}`)
	_, unread := start(c, "echo", `{}`)
	equal(t, "kill", syscall.Kill(c.PID(), syscall.SIGKILL), nil)
	equal(t, "the call it read", errors.Is(await(t, read), mcp.ErrUndelivered), false)
	equal(t, "the call it did not", errors.Is(await(t, unread), mcp.ErrUndelivered), true)
}

func TestNoDescriptorOrZombieIsLeft(t *testing.T) {
	descriptors := func() int {
		entries, err := os.ReadDir("/dev/fd")
		equal(t, "error", err, nil)
		return len(entries)
	}
	connect(t, mcptest.Target(), mcp.Options{}).Close()
	before := descriptors()
	for i := range 12 {
		c := connect(t, mcptest.Target(), mcp.Options{})
		watchdog, _ := syscall.Getpgid(c.PID())
		if i%2 == 0 {
			_, _ = try(t, c, "crash", `{}`)
		}
		c.Close()
		eventually(t, "the child was reaped", func() bool { return syscall.Kill(c.PID(), 0) != nil })
		equal(t, "the watchdog", syscall.Kill(watchdog, 0), error(syscall.ESRCH))
		_, err := mcp.Connect(t.Context(), mcp.Target{Command: []string{filepath.Join(t.TempDir(), "absent")}}, mcp.Options{})
		equal(t, "missing", errors.Is(err, os.ErrNotExist), true)
	}
	eventually(t, "the descriptors were closed", func() bool { return descriptors() <= before })
}
