//go:build systemd && linux

package service

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/loadout/loadout/spec"
)

// TestSystemdAcceptsTheUnit needs no running systemd. The check includes that the program exists.
func TestSystemdAcceptsTheUnit(t *testing.T) {
	for _, name := range []string{"loadout", "load out %h <&> é", `load "out" 'a' $b \c`} {
		home := t.TempDir()
		s := must(For(spec.Host{OS: "linux", Home: home, Env: []string{"PATH=/bin", "XDG_STATE_HOME=" + awkward}}, "1"))(t)
		job := Job{Program: filepath.Join(home, name), Args: []string{"watch", "-C", awkward}}
		unit := filepath.Join(home, s.Name)
		must(0, os.WriteFile(job.Program, []byte("#!/bin/sh\n"), 0o700))(t)
		must(0, os.WriteFile(unit, []byte(must(s.Render(job))(t)), 0o644))(t)
		verify := exec.Command("systemd-analyze", "--user", "verify", unit)
		verify.Env = []string{"HOME=" + home, "XDG_RUNTIME_DIR=" + t.TempDir()}
		// A line that systemd ignores is only a warning, so any output is a failure.
		if output, err := verify.CombinedOutput(); err != nil || len(output) > 0 {
			t.Errorf("%s: %v\n%s", name, err, output)
		}
	}
}
