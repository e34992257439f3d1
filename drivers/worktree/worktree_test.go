package worktree

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/source/gittest"
	"github.com/loadout/loadout/spec"
)

func TestTracksWithEveryFormOfIndex(t *testing.T) {
	for _, form := range []string{"--index-version=2", "--index-version=4", "--split-index"} {
		root, err := disk.RealDir(t.TempDir())
		for _, name := range []string{"a/b/file", "a/b-c", "a/b.txt", "top name"} {
			if err == nil {
				err = disk.Replace(filepath.Join(root, name), nil, false)
			}
		}
		for _, args := range [][]string{{"init", "--quiet"}, {"add", "--all"}, {"update-index", form}} {
			if git := exec.Command("git", args...); err == nil {
				git.Dir, git.Env = root, append(gittest.Env(), "GIT_CONFIG_GLOBAL="+os.DevNull)
				err = git.Run()
			}
		}
		if err != nil {
			t.Fatal(err)
		}
		host := spec.ThisHost()
		host.Home, host.Env = t.TempDir(), gittest.Env()
		tree := Open(new(disk.Tracker), host, root)
		// The answers come from the index at first, and from git's list after that.
		for range maxScans {
			for name, want := range map[string]bool{"a": true, "a/b": true, "a/b/file": true, "top name": true, "a/b/fil": false, "b": false, "top": false, "other": false} {
				if got := tree.Tracks(filepath.Join(root, name)); got != want {
					t.Fatalf("%s: Tracks(%q) = %v", form, name, got)
				}
			}
		}
	}
}
