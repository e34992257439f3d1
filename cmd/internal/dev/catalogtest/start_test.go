//go:build apps

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/loadout/loadout/cmd/internal/dev/rig"
	"github.com/loadout/loadout/spec"
)

var isolated *rig.Rig

func TestMain(m *testing.M) {
	rig.Main(func(r *rig.Rig) int {
		isolated = r
		return m.Run()
	})
}

// newSandbox gives a home that shares the installed packages, and nothing else.
func newSandbox(t *testing.T) rig.Sandbox {
	t.Helper()
	installed := filepath.Join(installer().DataDir(), "npm")
	if _, err := os.Stat(installed); err != nil {
		t.Fatalf("%v; use just test-catalog, which installs the servers", err)
	}
	box, err := isolated.NewSandbox(isolated.Scratch)
	check(t, err)
	data := spec.Host{Home: box.Home}.DataDir()
	check(t, os.MkdirAll(data, 0o700))
	check(t, os.Symlink(installed, filepath.Join(data, "npm")))
	return box.With("DSN=sqlite:///:memory:")
}

func apply(t *testing.T, box rig.Sandbox, name string) {
	t.Helper()
	manifest := fmt.Sprintf("apps = [\"claude-code\"]\nserver %[1]q { source = \"catalog:%[1]s\" }\n", name)
	check(t, rig.Files{spec.ManifestFile: manifest}.Write(box.Dir))
	loadout(t, box, "apply", "--yes", "--offline")
}

func loadout(t *testing.T, box rig.Sandbox, args ...string) string {
	t.Helper()
	out, err := box.Run("loadout", args...)
	check(t, err)
	return out.Stdout
}

func TestStartedServersListTheirTools(t *testing.T) {
	type tool struct{ Name string }
	for name, want := range started {
		t.Run(name, func(t *testing.T) {
			box := newSandbox(t)
			apply(t, box, name)
			var listed struct{ Tools []tool }
			check(t, json.Unmarshal([]byte(loadout(t, box, "tools", name, "--json")), &listed))
			if !slices.Contains(listed.Tools, tool{want}) {
				t.Errorf("%s is not among %v", want, listed.Tools)
			}
			t.Logf("%d tools", len(listed.Tools))
		})
	}
}

func TestStartedMemoryKeepsDataPerWorkspaceOutsideItsPackage(t *testing.T) {
	const fact = "a-fact-of-one-workspace"
	first := newSandbox(t)
	apply(t, first, "memory")
	entities := `{"entities":[{"name":"` + fact + `","entityType":"note","observations":[]}]}`
	loadout(t, first, "call", "memory", "create_entities", entities)
	if got := loadout(t, first, "call", "memory", "read_graph"); !strings.Contains(got, fact) {
		t.Errorf("a new process has forgotten it: %s", got)
	}
	dataDir := spec.Host{Home: first.Home}.DataDir()
	files, err := filepath.Glob(filepath.Join(dataDir, "servers", "*", "memory", "memory.jsonl"))
	if len(files) != 1 {
		t.Fatalf("the data folder holds %q: %v", files, err)
	}
	if data, err := os.ReadFile(files[0]); !strings.Contains(string(data), fact) {
		t.Errorf("%s holds %q: %v", files[0], data, err)
	}

	second := first
	second.Dir = filepath.Join(filepath.Dir(first.Dir), "other")
	apply(t, second, "memory")
	if got := loadout(t, second, "call", "memory", "read_graph"); strings.Contains(got, fact) {
		t.Errorf("another workspace sees it: %s", got)
	}
}
