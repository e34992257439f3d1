//go:build unix

package remote

import (
	"os/exec"
	"syscall"
)

// detach gives git a session of its own. Nothing that it starts can then prompt
// on the terminal, and cancelling ends ssh and the HTTP helper too.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
