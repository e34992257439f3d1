package remote

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// detach keeps git, and what it starts, from prompting on the console.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
}
