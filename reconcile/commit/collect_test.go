package commit

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/npm"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

func TestCollectKeepsWhatAnyGenerationUses(t *testing.T) {
	host := spec.Host{Home: t.TempDir()}
	used := spec.Package{Registry: spec.NPM, Name: "@a/b", Version: "1.0.0"}
	unused := spec.Package{Registry: spec.NPM, Name: "@a/b", Version: "0.9.0"}
	items := []*spec.Item{{
		Address: "server.s", Pin: spec.Pin{Commit: "c1", Archive: "a1"},
		Team: &spec.Item{Address: "server.s", Server: &spec.Server{Package: used, Root: "r1"}},
	}}
	snapshot := &state.Snapshot{Generation: state.Generation{Number: 1}, Items: items}
	if _, err := state.For(host, "/other/project").History().Add(snapshot); err != nil {
		t.Fatal(err)
	}
	kept := map[string]bool{
		filepath.Join(host.CacheDir(), "git", "c1.pack"): true, filepath.Join(host.CacheDir(), "git", "c2.pack"): false,
		filepath.Join(host.CacheDir(), "archives", "a1"): true, filepath.Join(host.CacheDir(), "archives", "a2"): false,
		state.RootDir(host, "r1"): true, state.RootDir(host, "r2"): false, npm.Dir(host, used): true, npm.Dir(host, unused): false,
		filepath.Join(host.DataDir(), "servers", "workspace", "memory"): true,
	}
	for path := range kept {
		if err := disk.Replace(path, nil, false); err != nil {
			t.Fatal(err)
		}
	}
	for _, after := range []time.Duration{0, 2 * collectEvery, unusedFor + collectEvery} {
		Collect(host, time.Now().Add(after))
		for path, want := range kept {
			if _, err := os.Stat(path); (err == nil) != (want || after < unusedFor) {
				t.Errorf("after %v, %s: %v", after, path, err)
			}
		}
	}
}
