package secret

import "os/exec"

// killGroupOnCancel leaves the default, which ends the command itself.
func killGroupOnCancel(*exec.Cmd) {}
