//go:build unix

package secret

import (
	"os/exec"
	"syscall"
)

// killGroupOnCancel also takes the terminal from the command: it belongs to
// the app, and a prompt there would be drawn over and never answered.
func killGroupOnCancel(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
