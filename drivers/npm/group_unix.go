//go:build unix

package npm

import (
	"os/exec"
	"syscall"
)

// endTogether makes cancelling cmd end its install scripts too.
func endTogether(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
