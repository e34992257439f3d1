//go:build !linux

package rig

import (
	"errors"
	"os/exec"
)

var errNeedsLinux = errors.New("the apps and peers call home, " +
	"and only Linux has the network namespaces that stop them; use a Linux machine")

func isolate(*exec.Cmd) error { return errNeedsLinux }

func raiseLoopback() error { return errNeedsLinux }

// endWithGroup has nothing to do, since Main refuses to go on before any sandbox exists.
func endWithGroup(*exec.Cmd) {}
