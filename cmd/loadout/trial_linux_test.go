package main

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/loadout/loadout/drivers/source/gittest"
)

// trial is a project in which loadout runs confined, and meets a hard condition.
type trial struct{ *runProject }

func newTrial(t *testing.T) trial {
	p := trial{newRunProject(t)}
	p.env = append(append(p.env, "GIT_CONFIG_NOSYSTEM=1"), loopbackOnly(t)...)
	return p
}

// within has the arguments of loadout, after any limits of confined, such as -cpu=1.
func (p trial) within(args ...string) *exec.Cmd {
	at := slices.IndexFunc(args, func(arg string) bool { return arg[0] != '-' })
	cmd := exec.Command("confined", slices.Insert(slices.Clone(args), at, "loadout")...)
	cmd.Dir, cmd.Env = p.dir, p.env
	return cmd
}

// attempt gives what loadout printed and whether it succeeded. Anything but exit 0 or 1 fails the test.
func (p trial) attempt(args ...string) (output string, ok bool) {
	p.Helper()
	out, err := p.within(args...).CombinedOutput()
	if exit, _ := errors.AsType[*exec.ExitError](err); err != nil && (exit == nil || exit.ExitCode() != 1) {
		p.Fatalf("loadout %v: %v\n%.3000s", args, err, out)
	}
	return string(out), err == nil
}

func (p trial) succeeds(args ...string) string {
	p.Helper()
	out, ok := p.attempt(args...)
	if !ok {
		p.Fatalf("loadout %v failed:\n%.3000s", args, out)
	}
	return out
}

func (p trial) fails(args ...string) string {
	p.Helper()
	out, ok := p.attempt(args...)
	if ok {
		p.Fatalf("loadout %v succeeded:\n%.3000s", args, out)
	}
	return out
}

func (p trial) tree(dir string) snapshot {
	p.Helper()
	files, err := snapshotOf(dir)
	p.must(err)
	return files
}

func (p trial) holds(dir string, want snapshot, when string) {
	p.Helper()
	got := p.tree(dir)
	names := maps.Clone(got)
	maps.Copy(names, want)
	for name := range names {
		if got[name] != want[name] {
			p.Fatalf("%s, %s is %v %.300q, want %v %.300q",
				when, name, got[name].Mode, got[name].Data, want[name].Mode, want[name].Data)
		}
	}
}

// restore puts a folder back as it was.
func (p trial) restore(dir string, files snapshot) {
	p.must(os.RemoveAll(dir))
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if file := files[name]; file.Mode.IsDir() {
			p.must(os.Mkdir(filepath.Join(dir, name), file.Mode.Perm()))
		} else {
			p.must(os.WriteFile(filepath.Join(dir, name), []byte(file.Data), file.Mode.Perm()))
		}
	}
}

// noLeftovers looks for the temporary names that loadout uses in its own folders.
func (p trial) noLeftovers(when string) {
	p.Helper()
	for name := range p.tree(p.home) {
		if strings.Contains(name, "/scratch-") || strings.HasSuffix(name, "tmp") {
			p.Fatalf("%s, %s is left", when, name)
		}
	}
}

// remote serves one commit on loopback, and gives its URL.
func (p trial) remote(files map[string]string, options gittest.Options) string {
	root := p.TempDir()
	gittest.Init(p, filepath.Join(root, "kit.git")).Commit(gittest.Text(files))
	return gittest.Serve(p, root, options).URL + "/kit.git"
}
