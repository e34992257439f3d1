package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/loadout/loadout/drivers/source/gittest"
)

func TestDamagedContentStopsARollback(t *testing.T) {
	p := newTrial(t)
	p.declareSkill("./tidy")
	for name, text := range bulkySkill() {
		p.save("tidy/"+name, text)
	}
	p.succeeds("apply", "--yes")
	path := p.only(".local/share/loadout/content/*/*")
	p.save("tidy/table.txt", "Second.")
	p.succeeds("apply", "--yes")
	before, good := p.tree(p.dir), p.text(path)
	for _, how := range []string{"cut", "flipped"} {
		p.must(os.WriteFile(path, []byte(damages[how](good)), 0o600))
		p.contains(p.fails("rollback", "--yes"), "tidy", "no longer in loadout's data folder")
		p.holds(p.dir, before, "with the content "+how)
	}
}

const manifestState = ".local/state/loadout/manifests/*/"

// storedKinds says how each file of the state comes about, and which commands need it.
var storedKinds = []struct {
	pattern string
	prepare func(trial) (flags []string)
	needs   []string
}{
	{manifestState + "inventory.json", nil, []string{"apply --yes", "status", "destroy --yes"}},
	{manifestState + "servers.json", nil, []string{"apply --yes", "tools up"}},
	{manifestState + "history/1.json", nil, []string{"history", "rollback 1 --yes"}},
	{manifestState + "imports.json", func(p trial) []string {
		p.save(".cursor/mcp.json", `{"mcpServers": {"mine": {"command": "mine"}}}`)
		p.succeeds("import", "--yes")
		return nil
	}, []string{"apply --yes"}},
	{manifestState + "tools.json", func(p trial) []string {
		p.save("extensions.hcl", strings.Replace(p.read("extensions.hcl"), "supervised", "gateway", 1))
		p.succeeds("apply", "--yes")
		app := p.startCommand("serve")
		app.initialize()
		app.request("tools/list", "{}")
		app.quit()
		return nil
	}, []string{"trust --allow up echo"}},
	{manifestState + "updates.json", func(p trial) []string {
		p.save("extensions.hcl", p.read("extensions.hcl")+"updates {}\n")
		return p.watchUntil(manifestState + "updates.json")
	}, []string{"status"}},
	{manifestState + "following.json", func(p trial) []string {
		url := p.remote(map[string]string{"extensions.hcl": withServers("team")}, gittest.Options{})
		return p.watchUntil(".cursor/mcp.json", "--from", url)
	}, []string{"apply --yes"}},
	{".local/state/loadout/trust.json", func(p trial) []string {
		p.succeeds("trust", "--origin", "--yes")
		return nil
	}, []string{"trust --list", "trust --revoke"}},
	{".local/state/loadout/secrets/*.json", func(p trial) []string {
		set := p.command("secret", "set", "KEY", "--file")
		set.Stdin = strings.NewReader("canary-value-that-is-long-enough-to-be-cut-in-the-middle-of-it")
		p.must(set.Run())
		return nil
	}, []string{"secret list"}},
}

// watchUntil runs watch until a file is in the home, and gives the flags back.
func (p trial) watchUntil(pattern string, flags ...string) []string {
	cmd := p.command(append([]string{"watch", "--yes"}, flags...)...)
	p.must(cmd.Start())
	p.Cleanup(func() { _ = cmd.Process.Kill() })
	p.eventually(pattern, func() bool {
		paths, _ := filepath.Glob(p.file(pattern))
		return paths != nil
	})
	p.must(cmd.Process.Signal(os.Interrupt))
	p.must(cmd.Wait())
	return flags
}

// Nothing depends on these two, which are written afresh.
func TestDamagedNotesArePassedOver(t *testing.T) {
	p := newTrial(t)
	p.apply(p.child())
	p.watchUntil(manifestState + "watch.json")
	before := p.tree(p.dir)
	paths := []string{p.only(manifestState + "watch.json"), p.only(manifestState + "environment.json")}
	for _, text := range []string{`{"format":1,"`, `{"format":99}`} {
		for _, path := range paths {
			p.must(os.WriteFile(path, []byte(text), 0o600))
		}
		p.contains(p.succeeds("status"), "server.up")
		p.contains(p.succeeds("tools", "up"), "echo")
	}
	w := p.watch()
	p.eventually("a new record", func() bool { return strings.Contains(p.text(paths[0]), "last_attempted") })
	p.contains(p.succeeds("status", "--json"), fmt.Sprint(`"pid": `, w.cmd.Process.Pid))
	p.holds(p.dir, before, "after all")
}

// The file is named and left as it is, and deleting it is enough to go on.
func TestDamagedOrNewerStateIsNamed(t *testing.T) {
	t.Parallel()
	format := regexp.MustCompile(`"format": ?\d+`)
	for _, kind := range storedKinds {
		t.Run(filepath.Base(kind.pattern), func(t *testing.T) {
			p := newTrial(t)
			p.apply(p.child())
			var flags []string
			if kind.prepare != nil {
				flags = kind.prepare(p)
			}
			path := p.only(kind.pattern)
			before, good := p.tree(p.dir), p.text(path)
			newer := format.ReplaceAllString(good, `"format":99`)
			for advice, text := range map[string]string{"delete": damages["cut"](good), "upgrade loadout": newer} {
				p.must(os.WriteFile(path, []byte(text), 0o600))
				for _, line := range kind.needs {
					out, _ := p.attempt(append(strings.Fields(line), flags...)...)
					p.contains(out, filepath.Base(path), advice)
					p.lacks(out, "canary")
					p.holds(p.dir, before, "after "+line)
					if p.text(path) != text {
						p.Fatalf("%s wrote over %s", line, path)
					}
				}
			}
			p.must(os.Remove(path))
			p.succeeds("apply", "--yes")
			p.succeeds("status")
			p.contains(p.succeeds("tools", "up"), "echo")
		})
	}
}

// A flipped bit may leave valid JSON that lacks what every reader counts on.
func TestDamagedStateThatStillParses(t *testing.T) {
	p := newTrial(t)
	p.apply(p.child())
	p.apply(p.child("-name", "second"))
	before := p.tree(p.dir)
	for _, c := range []struct{ file, old, damaged, line string }{
		{"history/1.json", `"server":`, `"servdr":`, "rollback 1 --yes"},
		{"history/1.json", `"items":[`, `"items":[null,`, "rollback 1 --yes"},
		{"inventory.json", `"items":[`, `"items":[null,`, "status"},
	} {
		path := p.only(manifestState + c.file)
		good := p.text(path)
		p.must(os.WriteFile(path, []byte(strings.Replace(good, c.old, c.damaged, 1)), 0o600))
		p.contains(p.fails(strings.Fields(c.line)...), c.file, "is damaged")
		p.holds(p.dir, before, "after "+c.line)
		p.must(os.WriteFile(path, []byte(good), 0o600))
	}
}
