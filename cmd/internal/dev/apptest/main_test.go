//go:build apps

package apptest

import (
	"context"
	"encoding/json"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/loadout/loadout/cmd/internal/dev/rig"
)

var isolated *rig.Rig

func TestMain(m *testing.M) {
	rig.Main(func(r *rig.Rig) int {
		isolated = r
		return m.Run()
	})
}

// machine is a sandbox that fails its test when something goes wrong.
type machine struct {
	rig.Sandbox
	t *testing.T
}

func newMachine(t *testing.T, env ...string) machine {
	t.Helper()
	// Not t.TempDir: apps put sockets here, and a path with the test's name in it is too long for one.
	sandbox, err := isolated.NewSandbox(isolated.Scratch)
	check(t, err)
	return machine{sandbox.With(env...), t}
}

func (m machine) with(env ...string) machine {
	return machine{m.With(env...), m.t}
}

// in returns the same machine with its programs starting in dir, which is relative to the working directory.
func (m machine) in(dir string) machine {
	m.Dir = filepath.Join(m.Dir, dir)
	return m
}

// run returns the output of a program that must succeed.
func (m machine) run(name string, args ...string) rig.Output {
	m.t.Helper()
	out, err := m.Run(name, args...)
	check(m.t, err)
	return out
}

// attempt returns the output of a program that must finish, with any exit code.
func (m machine) attempt(name string, args ...string) rig.Output {
	m.t.Helper()
	out, err := m.Run(name, args...)
	if out.Code < 0 {
		m.t.Fatal(err)
	}
	return out
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func decode[T any](t *testing.T, text string) T {
	t.Helper()
	var value T
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return value
}

// process is a program that runs beside the test.
type process struct {
	stdin  io.Writer
	stdout io.Reader
	// stop ends the program and its children, and happens by itself when the test ends.
	stop func()
}

// start runs a program in the background. If the test fails, it logs what the program wrote to standard error.
func (m machine) start(name string, args ...string) process {
	m.t.Helper()
	// The limit ends a read from a program that never answers.
	ctx, cancel := context.WithTimeout(m.t.Context(), 10*time.Minute)
	m.t.Cleanup(cancel)
	cmd := m.Command(ctx, name, args...)
	stdin, err := cmd.StdinPipe()
	check(m.t, err)
	stdout, err := cmd.StdoutPipe()
	check(m.t, err)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	check(m.t, cmd.Start())
	stop := sync.OnceFunc(func() {
		cancel()
		_ = cmd.Wait() // reports only the kill
	})
	m.t.Cleanup(func() {
		stop()
		if m.t.Failed() {
			m.t.Logf("%s wrote:\n%s", name, rig.Output{Stderr: stderr.String()})
		}
	})
	return process{stdin, stdout, stop}
}
