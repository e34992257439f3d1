//go:build unix

package program

import (
	"os/exec"
	"syscall"
)

// Detach keeps a command, and all that it starts, from prompting on the terminal, and makes cancelling end them all.
func Detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
