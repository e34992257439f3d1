package npm

import (
	"os/exec"
	"strconv"
	"syscall"
)

// endTogether makes cancelling cmd end the node process behind npm.cmd too.
func endTogether(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{HideWindow: true}
	cmd.Cancel = func() error { return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run() }
}
