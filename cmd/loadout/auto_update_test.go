//go:build unix

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/loadout/loadout/drivers/source/gittest"
	"github.com/loadout/loadout/reconcile/state"
)

// updating is a project with two packages of one server each, applied at v1.0.0.
type updating struct {
	*runProject
	repos    map[string]*gittest.Repo
	packages string
}

func newUpdating(t *testing.T, prepare func(*updating)) *updating {
	p := &updating{runProject: newRunProject(t), repos: map[string]*gittest.Repo{}, packages: "apps = [\"cursor\"]\n"}
	for _, name := range []string{"a", "b"} {
		p.repos[name] = gittest.Init(t, filepath.Join(t.TempDir(), name+".git"))
		p.release(name, "v1.0.0")
		p.packages += fmt.Sprintf("package %q {\nsource = %q\nversion = \"^1\"\n}\n", name, p.repos[name].URL())
	}
	prepare(p)
	p.put("extensions.hcl", p.packages)
	p.loadout("apply", "--yes")
	return p
}

func (p *updating) release(name, tag string, flags ...string) {
	body := p.child(append(flags, "-name", name+"-"+tag)...)
	p.repos[name].Commit(gittest.Text(map[string]string{"extensions.hcl": fmt.Sprintf("server %q {\n%s}\n", name, body)}))
	p.repos[name].Tag(tag)
}

func (p *updating) put(name, text string) {
	p.must(os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o600))
}

func (p *updating) get(name string) string {
	data, err := os.ReadFile(filepath.Join(p.dir, name))
	p.must(err)
	return string(data)
}

// check runs watch until it has made one check, and gives what status then says.
func (p *updating) check(flags ...string) state.Updates {
	p.Helper()
	cmd := p.command(append([]string{"watch"}, flags...)...)
	log, err := cmd.StderrPipe()
	p.must(err)
	p.must(cmd.Start())
	limit, cancel := context.WithTimeout(p.Context(), giveUp)
	defer cancel()
	context.AfterFunc(limit, func() { _ = cmd.Process.Kill() })
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if p.Log(lines.Text()); strings.Contains(lines.Text(), "checked for updates") {
			p.must(cmd.Process.Signal(syscall.SIGTERM))
		}
	}
	p.must(cmd.Wait())
	var status struct{ Updates state.Updates }
	p.must(json.Unmarshal([]byte(p.loadout("status", "--json")), &status))
	return status.Updates
}

func TestAutomaticUpdate(t *testing.T) {
	p := newUpdating(t, func(*updating) {})
	p.release("a", "v1.0.1")
	p.release("b", "v1.1.0")
	lock := p.get("extensions.lock.hcl")

	// A project cannot consent for its user.
	p.put("extensions.hcl", p.packages+"updates { auto = \"patch\" }\nrule \"new\" { content = \"Unapproved.\" }\n")
	if found := p.check(); len(found.Newer) != 2 || p.get("extensions.lock.hcl") != lock {
		t.Fatalf("without consent: %+v", found)
	}
	p.contains(p.loadout("status"), "v1.0.1 is out, you have v1.0.0", "auto needs your consent")

	p.put("extensions.local.hcl", "updates {\nauto = \"patch\"\nmin_age = \"36500d\"\n}\n")
	p.contains(p.check().Newer[0].Reason, "too recent")

	p.put("extensions.local.hcl", "updates { auto = \"patch\" }\n")
	p.check()
	p.contains(p.get(".cursor/mcp.json"), "a-v1.0.1", "b-v1.0.0")
	p.contains(p.get("extensions.lock.hcl"), `"v1.0.1"`)
	p.contains(p.loadout("status"), "package.a  updated from v1.0.0 to v1.0.1", "only patch updates", "run apply to create it")

	// What the user has taken by hand is no longer news.
	p.loadout("update")
	if status := p.loadout("status"); strings.Contains(status, "is out") {
		t.Fatal(status)
	}
}

func TestAutomaticUpdateIsRolledBack(t *testing.T) {
	p := newUpdating(t, func(*updating) {})
	p.release("a", "v1.0.1", "-exit", "3")
	p.release("b", "v1.1.0")
	p.put("extensions.hcl", p.packages+"updates { auto = \"minor\" }\n")
	found := p.check("--yes")
	if len(found.RolledBack) != 1 || len(found.Updated) != 1 || strings.Contains(p.get("extensions.lock.hcl"), "v1.0.1") {
		t.Fatalf("%+v\n%s", found, p.get("extensions.lock.hcl"))
	}
	p.contains(p.get(".cursor/mcp.json"), "a-v1.0.0", "b-v1.1.0")
	p.contains(p.loadout("status"), "v1.0.1 was rolled back to v1.0.0", "server.a failed its probe")
	p.loadout("plan", "--check")

	// Watch is not on hold, and leaves that version alone.
	starts := len(p.lines("starts"))
	p.put("extensions.hcl", p.packages+"updates { auto = \"patch\" }\n")
	if found = p.check("--yes"); len(found.RolledBack) != 1 || len(p.lines("starts")) != starts {
		t.Fatalf("it was tried again: %+v", found)
	}

	p.release("a", "v1.0.2")
	p.put("extensions.hcl", p.packages+"updates { auto = \"minor\" }\n")
	if found = p.check("--yes"); len(found.RolledBack) != 0 {
		t.Fatalf("%+v", found)
	}
	p.contains(p.get(".cursor/mcp.json"), "a-v1.0.2")
}

func TestAutomaticUpdateLeavesATeamsLock(t *testing.T) {
	git := func(p *updating, args ...string) {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = p.dir, p.env
		p.must(cmd.Run())
	}
	p := newUpdating(t, func(p *updating) { git(p, "init", "--quiet") })
	p.release("a", "v1.0.1")
	shared := func(every string) {
		p.put("extensions.hcl", p.packages+"updates {\nauto = \"patch\"\nevery = \""+every+"\"\n}\n")
		p.contains(p.check("--yes").Newer[0].Reason, "shared through git")
		p.contains(p.get(".cursor/mcp.json"), "a-v1.0.0")
	}
	shared("1d")
	git(p, "add", "extensions.lock.hcl")
	p.put(".gitignore", "extensions.lock.hcl\n")
	shared("2d")

	git(p, "rm", "--cached", "--quiet", "extensions.lock.hcl")
	p.put("extensions.hcl", p.packages+"updates { auto = \"patch\" }\n")
	p.check("--yes")
	p.contains(p.get(".cursor/mcp.json"), "a-v1.0.1")
}
