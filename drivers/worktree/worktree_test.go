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

// checkout is a real git work tree with a scratch home.
type checkout struct {
	*testing.T
	root string
	host spec.Host
}

func newCheckout(t *testing.T, files map[string]string) checkout {
	root, err := disk.RealDir(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	home := t.TempDir()
	c := checkout{t, root, spec.Host{Home: home, Env: []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}}}
	c.git("init", "--quiet")
	for name, text := range files {
		c.write(filepath.Join(root, name), text)
	}
	return c
}

func (c checkout) write(path, text string) {
	c.Helper()
	if err := disk.Replace(path, []byte(text), false); err != nil {
		c.Fatal(err)
	}
}

func (c checkout) git(args ...string) {
	c.Helper()
	git := exec.Command("git", args...)
	git.Dir, git.Env = c.root, append(gittest.Env(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	if out, err := git.CombinedOutput(); err != nil {
		c.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

func TestTracksWithEveryFormOfIndex(t *testing.T) {
	for _, form := range []string{"--index-version=2", "--index-version=4", "--split-index"} {
		c := newCheckout(t, map[string]string{"a/b/file": "", "a/b-c": "", "a/b.txt": "", "top name": ""})
		c.git("add", "--all")
		c.git("update-index", form)
		tree := Open(new(disk.Tracker), c.host, c.root)
		for name, want := range map[string]bool{
			"a": true, "a/b": true, "a/b/file": true, "top name": true,
			"a/b/fil": false, "b": false, "top": false, "other": false,
		} {
			if got := tree.Tracks(filepath.Join(c.root, name)); got != want {
				t.Errorf("%s: Tracks(%q) = %v", form, name, got)
			}
		}
	}
}

func TestVerdicts(t *testing.T) {
	c := newCheckout(t, map[string]string{
		".gitignore":        "\ufeff.vscode/*\r\n!.vscode/mcp.json\r\nbuild/\r\n*.log\r\n",
		"sub/.gitignore":    "!keep.log\n",
		".git/info/exclude": "/private\n!/shown\n",
	})
	c.write(filepath.Join(c.host.Home, ".gitconfig"), "[core]\nexcludesFile = ~/.gitignore\n")
	c.write(filepath.Join(c.host.Home, ".gitignore"), ".env\n!.env.example\n")
	tree := Open(new(disk.Tracker), c.host, c.root)
	for name, want := range map[string]verdict{
		".vscode/settings.json": ignored, ".vscode/mcp.json": included, "build/a/b": ignored, "sub/a.log": ignored,
		"sub/keep.log": included, "private": ignoredHere, "shown": included, "sub/.env": ignoredHere,
		".env.example": unmatched, "other": unmatched, ":(odd) *name": unmatched,
	} {
		if got := tree.judge(filepath.Join(c.root, name), false, ""); got != want {
			t.Errorf("%s is %s, want %s: %v", name, got, want, tree.Err())
		}
	}
	if !tree.Ignores(filepath.Join(c.root, "build"), true) || tree.Ignores(filepath.Join(c.root, "build"), false) {
		t.Error("a rule for folders must cover a folder that is still to be made, and no file")
	}
}

func TestAnswersLastUntilARuleChanges(t *testing.T) {
	c := newCheckout(t, map[string]string{"sub/.env": ""})
	env, first := filepath.Join(c.root, "sub/.env"), new(disk.Tracker)
	if tree := Open(first, c.host, c.root); tree.Unshared(env, false) || tree.Err() != nil {
		t.Fatalf("a file without a rule is unshared: %v", tree.Err())
	}
	tree := Open(first.Memory().Tracker(), c.host.Without("PATH"), c.root)
	if tree.Unshared(env, false); tree.Err() != nil {
		t.Errorf("the same question needed git again: %v", tree.Err())
	}
	if tree.Unshared(env+"2", false); tree.Err() == nil {
		t.Error("a new question got an answer without git")
	}
	for _, list := range []string{
		filepath.Join(c.root, "sub/.gitignore"), filepath.Join(c.root, ".gitignore"),
		filepath.Join(c.root, ".git/info/exclude"), filepath.Join(c.host.Home, ".config/git/ignore"),
	} {
		c.write(list, "<!-- loadout:begin mine -->\n.env\n<!-- loadout:end mine -->\n")
		if first.Memory().Holds() || !Open(first.Memory().Tracker(), c.host, c.root).Unshared(env, false) {
			t.Errorf("a new rule in %s went unseen", list)
		}
		c.write(list, "")
		first = new(disk.Tracker)
		Open(first, c.host, c.root).Unshared(env, false)
	}
}
