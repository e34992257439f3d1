// Package rig runs loadout and other people's programs for the real-app suite and the benchmark: each in a scratch
// home with an empty environment, in a network namespace that holds only loopback. It installs nothing (.ci/tools
// does), and the product never imports it.
package rig

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
)

// scratchVar carries the scratch folder to the isolated process, and tells that process which of the two it is.
const scratchVar = "LOADOUT_RIG_SCRATCH"

// Rig is the isolated process's access to the programs under test.
type Rig struct {
	// Scratch is a folder that is deleted when the process ends.
	Scratch string
	tools   string
	path    []string
}

// Main builds loadout, starts this program again with loopback as its only network, calls run there and exits with
// the result. A server that run starts is therefore within reach of every sandbox, and nothing else is.
// LOADOUT_BIN names a binary to use in place of a fresh build.
func Main(run func(*Rig) int) {
	code, err := dispatch(run)
	if err != nil {
		fmt.Fprintln(os.Stderr, "rig:", err)
		code = 1
	}
	os.Exit(code)
}

func dispatch(run func(*Rig) int) (int, error) {
	scratch := os.Getenv(scratchVar)
	if scratch == "" {
		return relaunch()
	}
	if err := checkIsolated(); err != nil {
		return 0, err
	}
	if err := raiseLoopback(); err != nil {
		return 0, fmt.Errorf("bringing up loopback: %w", err)
	}
	git, err := exec.LookPath("git")
	if err != nil {
		return 0, err
	}
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache"))
	tools := filepath.Join(cmp.Or(os.Getenv("LOADOUT_TOOLS"), filepath.Join(cache, "loadout-dev")), "bin")
	path := []string{filepath.Join(scratch, "bin"), tools, "/usr/bin", "/bin", filepath.Dir(git)}
	return run(&Rig{Scratch: scratch, tools: tools, path: path}), nil
}

// relaunch does what needs the real network and home, the build, and then waits for the isolated process.
func relaunch() (int, error) {
	// An interrupt reaches the children as well. Outliving them lets this process clean up.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	cmd := exec.Command(self, os.Args[1:]...)
	if err := isolate(cmd); err != nil {
		return 0, err
	}
	scratch, err := os.MkdirTemp("", "rig")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(scratch)
	if err := provideLoadout(filepath.Join(scratch, "bin", "loadout")); err != nil {
		return 0, err
	}
	cmd.Env = append(os.Environ(), scratchVar+"="+scratch)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Start(); err != nil {
		return 0, fmt.Errorf("making a network namespace: %w; run as root, or allow unprivileged user namespaces", err)
	}
	err = cmd.Wait()
	if code := cmd.ProcessState.ExitCode(); code >= 0 {
		return code, nil
	}
	return 0, err
}

func provideLoadout(dest string) error {
	if err := os.MkdirAll(filepath.Dir(dest), 0o755); err != nil {
		return err
	}
	if given := os.Getenv("LOADOUT_BIN"); given != "" {
		if _, err := os.Stat(given); err != nil || !filepath.IsAbs(given) {
			return errors.New("LOADOUT_BIN is not the absolute path of a file; correct or unset it")
		}
		return os.Symlink(given, dest)
	}
	build := exec.Command("go", "build", "-o", dest, "github.com/loadout/loadout/cmd/loadout")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building loadout: %w\n%s", err, out)
	}
	return nil
}

func checkIsolated() error {
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	}
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("network interface %s is up, so this process is not isolated; unset %s", i.Name, scratchVar)
		}
	}
	return nil
}

// Require fails unless .ci/tools has installed each of the programs.
func (r *Rig) Require(programs ...string) error {
	for _, name := range programs {
		if _, err := os.Stat(filepath.Join(r.tools, name)); err != nil {
			return fmt.Errorf("%s is not in %s; use the just recipe, which installs it", name, r.tools)
		}
	}
	return nil
}
