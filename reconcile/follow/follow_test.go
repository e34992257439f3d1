package follow_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/source/gittest"
	"github.com/loadout/loadout/reconcile/follow"
	"github.com/loadout/loadout/spec"
)

func team(t *testing.T) (*gittest.Repo, *gittest.Server, *follow.Follower) {
	t.Parallel()
	root, home := t.TempDir(), t.TempDir()
	server := gittest.Serve(t, root, gittest.Options{})
	host := spec.Host{OS: runtime.GOOS, Home: home, Env: append(gittest.Env(), "HOME="+home)}
	follower := &follow.Follower{Repository: follow.Repository{Host: host, URL: server.URL + "/team.git"}}
	return gittest.Init(t, filepath.Join(root, "team.git")), server, follower
}

// declaring is a manifest with one rule.
func declaring(source string) string {
	return "apps = [\"codex\"]\nrule \"r\" { source = \"" + source + "\" }\n"
}

func files(rule string) gittest.Files {
	return gittest.Text(map[string]string{"extensions.hcl": declaring("./r.md"), "r.md": rule})
}

// expect prepares, and checks the commit in force and the refusal.
func expect(t *testing.T, f *follow.Follower, commit, refusal string) (tree string) {
	t.Helper()
	found, revision, err := f.Prepare(t.Context(), true)
	asWanted := (err == nil) == (refusal == "") && (err == nil || strings.Contains(err.Error(), refusal))
	if revision != follow.Short(commit) || !asWanted {
		t.Fatalf("got %q, %v; want %.12q, %q", revision, err, commit, refusal)
	}
	if found == nil {
		return ""
	}
	return found.Tree
}

func TestUnchangedRemoteCostsOneListing(t *testing.T) {
	repo, server, f := team(t)
	first := repo.Commit(files("One."))
	expect(t, f, first, "")
	costsOne := func(refusal string) {
		before := server.Requests()
		expect(t, f, first, refusal)
		if server.Requests() != before+1 {
			t.Errorf("%d requests", server.Requests()-before)
		}
	}
	costsOne("")
	repo.Git("update-ref", "refs/heads/main", repo.CommitTo("other", files("Two.")))
	expect(t, f, first, "rewritten")
	costsOne("rewritten")
	server.Close()
	expect(t, f, first, "the current state stays")
}

func TestSkippedCommitsDescendAndOldRevisionsGo(t *testing.T) {
	repo, _, f := team(t)
	first := repo.Commit(files("One."))
	tree := expect(t, f, first, "")
	for _, filter := range []string{"false", "true"} {
		repo.Git("config", "uploadpack.allowFilter", filter)
		repo.Commit(files("Skipped."))
		expect(t, f, repo.Commit(files(filter)), "")
	}
	if kept, _ := os.ReadDir(filepath.Dir(tree)); len(kept) != 2 {
		t.Errorf("kept %v", kept)
	}
	tip := repo.Git("rev-parse", "main")
	if err := os.RemoveAll(filepath.Dir(tree)); err != nil {
		t.Fatal(err)
	}
	expect(t, f, tip, "")
	repo.Git("update-ref", "refs/heads/main", first)
	expect(t, f, tip, "rewritten")
}

func TestTheCacheKeepsOnePackWhateverTheCommits(t *testing.T) {
	repo, _, f := team(t)
	packs := func() []string {
		shared, _ := filepath.Glob(filepath.Join(f.Host.CacheDir(), "*", "*.pack"))
		own, _ := filepath.Glob(filepath.Join(f.Host.CacheDir(), "*", "*", "*.pack"))
		return append(shared, own...)
	}
	var accepted string
	for range 3 {
		accepted = repo.Commit(files("The same."))
		expect(t, f, accepted, "")
	}
	for range 3 {
		repo.Commit(gittest.Text(map[string]string{"README": "No manifest."}))
		expect(t, f, accepted, "not accepted")
	}
	if kept := packs(); len(kept) != 1 {
		t.Errorf("kept %v", kept)
	}
	if err := f.Forget(); err != nil || packs() != nil {
		t.Errorf("forgetting gave %v, and left %v", err, packs())
	}
}

func TestACommitThatChangesNoOutputCollectsOldDownloads(t *testing.T) {
	repo, _, f := team(t)
	pack, long := filepath.Join(f.Host.CacheDir(), "git", "old.pack"), time.Now().AddDate(0, 0, -40)
	for _, path := range []string{pack, filepath.Join(f.Host.StateDir(), "collected")} {
		if err := errors.Join(disk.Replace(path, nil, false), os.Chtimes(path, long, long)); err != nil {
			t.Fatal(err)
		}
	}
	expect(t, f, repo.Commit(files("One.")), "")
	if _, err := os.Stat(pack); err == nil {
		t.Error("the old pack was kept")
	}
}

func TestOnlyANeededLinkOutRefusesACommit(t *testing.T) {
	repo, _, f := team(t)
	content := files("One.")
	content["out"], content["vendor"] = gittest.File{Link: "../../x"}, gittest.File{Submodule: strings.Repeat("a", 40)}
	first := repo.Commit(content)
	if _, err := os.Lstat(filepath.Join(expect(t, f, first, ""), "out")); err == nil {
		t.Error("the link was kept")
	}
	content["extensions.d/more.hcl"] = content["out"]
	repo.Commit(content)
	expect(t, f, first, "more.hcl is a symbolic link that leads outside")
	repo.Commit(gittest.Text(map[string]string{"extensions.hcl": declaring("../r.md")}))
	expect(t, f, first, "leads outside the repository")
}

func TestRefAndPathAreRemembered(t *testing.T) {
	repo, _, f := team(t)
	content := gittest.Text(map[string]string{"agents/extensions.hcl": declaring("../r.md"), "r.md": "One."})
	first := repo.CommitTo("stable", content)
	f.Terms.Ref = "stable"
	expect(t, f, "", "name its folder with --path")
	f = &follow.Follower{Repository: f.Repository}
	f.Terms.Path = "agents"
	expect(t, f, first, "")
	expect(t, &follow.Follower{Repository: f.Repository}, repo.CommitTo("stable", content), "")
}

func TestAddressRefusesCredentials(t *testing.T) {
	for _, url := range []string{
		"https://hunter2@example.com/x", "https://u:hunter2@example.com/x", "ssh://u:hunter2@example.com/x",
		"https://example.com/x?t=hunter2", "hunter2", "",
	} {
		if _, err := follow.Address(url); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", url, err)
		}
	}
	for _, url := range []string{"git@example.com:x.git", "ssh://git@example.com/x"} {
		if got, err := follow.Address(url + "/"); got != url {
			t.Errorf("got %q, %v", got, err)
		}
	}
}
