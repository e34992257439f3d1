package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/loadout/loadout/catalog"
	"github.com/loadout/loadout/cmd/internal/dev/rig"
	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile"
	"github.com/loadout/loadout/reconcile/launch"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/reconcile/target"
	"github.com/loadout/loadout/spec"
)

// Every local server is in one of these lists, so that nobody adds one without asking what it does with its folder.
var (
	worksOnItsFolder = strings.Fields("figma-local filesystem firebase git gitlab-local playwright shell")
	worksAnywhere    = strings.Fields(`atlassian-local brave-search chrome-devtools dbhub docker duckduckgo everything
		fetch gcloud grafana kubernetes memory mongodb postgres sentry-local sequential-thinking time`)
)

// applyAsUser applies a user manifest for every app, on a machine whose PATH is empty.
func applyAsUser(t *testing.T, blocks, lock string) spec.Host {
	root, err := disk.RealDir(t.TempDir())
	check(t, err)
	host := spec.Host{OS: runtime.GOOS, Home: filepath.Join(root, "home")}
	files := rig.Files{spec.ManifestFile: "apps = " + spec.QuoteList(app.Builtin.Names()) + "\n" + blocks}
	if lock != "" {
		files[spec.LockFile] = lock
	}
	check(t, files.Write(host.ConfigDir()))
	r := &target.Target{Target: spec.Target{Host: host, Dir: host.ConfigDir(), Scope: spec.UserScope}, Offline: true}
	_, err = reconcile.Apply(t.Context(), r, reconcile.Request{Review: func(*plan.Plan, bool) error { return nil }})
	check(t, err)
	return host
}

func prepare(t *testing.T, host spec.Host, dir, name string) (*launch.Launch, error) {
	applied, err := launch.Locate(spec.Target{Host: host, Scope: spec.UserScope}, dir)
	check(t, err)
	server, err := applied.Server(name)
	check(t, err)
	prepared, err := applied.Prepare(t.Context(), name, server)
	if err == nil {
		prepared.Close()
	}
	return prepared, err
}

// refusesOutsideAWorkspace also checks that no app can start the server without asking loadout.
func refusesOutsideAWorkspace(t *testing.T, host spec.Host, name string) {
	t.Helper()
	top := filepath.VolumeName(host.Home) + string(filepath.Separator)
	for _, dir := range []string{top, filepath.Dir(host.Home), host.Home} {
		_, err := prepare(t, host, dir, name)
		if !strings.Contains(fmt.Sprint(err), "is no workspace") || !launch.NeedsUser(err) {
			t.Errorf("%s in %s: %v", name, dir, err)
		}
	}
	entry, err := catalog.Find(spec.KindServer, name)
	check(t, err)
	for _, a := range app.Builtin {
		for _, file := range a.User.Servers {
			data, _ := os.ReadFile(host.Path(file.Path)) // An app needs only one of its files.
			if strings.Contains(string(data), entry.Server.Package.Name+"@") {
				t.Errorf("%s starts %s itself, in a folder of its own choice", a.Name, name)
			}
		}
	}
}

func TestNoEntryIsGivenTheHomeOrTheWholeDisk(t *testing.T) {
	blocks := ""
	for _, entry := range catalog.Entries().Items {
		name := entry.Address.Name()
		if entry.Server.CommandLine() == nil {
			continue
		}
		if slices.Contains(worksOnItsFolder, name) == slices.Contains(worksAnywhere, name) {
			t.Errorf("%s must be in one of the two lists", name)
		}
		if slices.ContainsFunc(entry.Server.Args, func(arg spec.Value) bool { return strings.HasPrefix(string(arg), ".") }) {
			t.Errorf("%s has a relative path; write workspace.root", name)
		}
		blocks += fmt.Sprintf("server %[1]q { source = \"catalog:%[1]s\" }\n", name)
	}
	host := applyAsUser(t, blocks, "")
	for _, name := range worksOnItsFolder {
		refusesOutsideAWorkspace(t, host, name)
	}
	if _, err := prepare(t, host, host.Home, "time"); !strings.Contains(fmt.Sprint(err), "uvx") {
		t.Errorf("a server that needs no workspace does not get as far as looking for its program: %v", err)
	}
}

func TestALockThatPinsTheCurrentFolderIsAsSafe(t *testing.T) {
	host := applyAsUser(t, `server "filesystem" { source = "catalog:filesystem" }`, `format = 1
server "filesystem" {
  source = "catalog:filesystem"
  definition {
    source  = "npm:@modelcontextprotocol/server-filesystem"
    version = "2026.8.31"
    args    = ["."]
  }
}`)
	refusesOutsideAWorkspace(t, host, "filesystem")
}

func TestTheWorkspaceOfAUsersServer(t *testing.T) {
	self, err := os.Executable()
	check(t, err)
	host := applyAsUser(t, fmt.Sprintf("server \"s\" {\n  command = %q\n  args = [workspace.root]\n}\n", self), "")
	// People keep their dot files in a repository whose root is the home.
	check(t, rig.Files{".git/HEAD": "", "notes/a": "", "code/.git/HEAD": "", "code/src/a": ""}.Write(host.Home))
	for start, want := range map[string]string{"code/src": "code", "notes": "notes"} {
		prepared, err := prepare(t, host, filepath.Join(host.Home, start), "s")
		check(t, err)
		want = filepath.Join(host.Home, want)
		if prepared.Target.Command[1] != want || prepared.Target.Dir != want {
			t.Errorf("from %s it runs %q in %s", start, prepared.Target.Command, prepared.Target.Dir)
		}
	}
}
