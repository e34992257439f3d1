package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func flipped(data string, at int) string {
	return data[:at] + string([]byte{data[at] ^ 1}) + data[at+1:]
}

var damages = map[string]func(data string) string{
	"cut":     func(data string) string { return data[:len(data)/2] },
	"flipped": func(data string) string { return flipped(data, len(data)/2) },
	// This is where a git pack has its index, and a zip its directory.
	"flipped near the end": func(data string) string { return flipped(data, max(0, len(data)-30)) },
}

// Whatever a fetch leaves in the cache is damaged, one file at a time.
func TestDamagedDownloadIsFetchedAgain(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"git", "archive", "npm"} {
		t.Run(kind, func(t *testing.T) {
			p := newTrial(t)
			p.declareSkill(remoteKinds[kind](p, bulkySkill(), direct))
			before := p.tree(p.dir)
			p.succeeds("plan")
			home := p.tree(p.home)
			p.succeeds("apply", "--yes", "--offline")
			p.installed(bulkySkill())
			after := p.tree(p.dir)
			for name, file := range home {
				if !file.Mode.IsRegular() || strings.Contains(name, "/stat/") {
					continue
				}
				for how, damage := range damages {
					when := "with " + name + " " + how
					p.Log(when)
					p.restore(p.dir, before)
					p.restore(p.home, home)
					p.must(os.WriteFile(p.file(name), []byte(damage(file.Data)), 0o600))
					if out, ok := p.attempt("apply", "--yes", "--offline"); !ok {
						p.contains(out, "not in the cache", "without --offline")
						p.holds(p.dir, before, when+", offline")
						p.succeeds("apply", "--yes")
						p.uninstall()
						p.succeeds("apply", "--yes", "--offline")
					}
					p.holds(p.dir, after, when)
				}
			}
		})
	}
}

// only gives the one file in the home that matches.
func (p trial) only(pattern string) string {
	p.Helper()
	paths, _ := filepath.Glob(p.file(pattern))
	if len(paths) != 1 {
		p.Fatalf("%s matches %q", pattern, paths)
	}
	return paths[0]
}

func (p trial) text(path string) string {
	p.Helper()
	data, err := os.ReadFile(path)
	p.must(err)
	return string(data)
}

func TestDamagedStatCacheHidesNoChange(t *testing.T) {
	p := newTrial(t)
	p.declareSkill("./tidy")
	p.save("tidy/SKILL.md", skillHead)
	p.succeeds("apply", "--yes")
	path := p.only(".cache/loadout/stat/*")
	for how, damage := range damages {
		p.must(os.WriteFile(path, []byte(damage(p.text(path))), 0o600))
		p.contains(p.succeeds("plan"), "No changes")
		p.must(os.WriteFile(path, []byte(damage(p.text(path))), 0o600))
		p.save("tidy/SKILL.md", skillHead+how)
		p.succeeds("apply", "--yes")
		p.installed(map[string]string{"SKILL.md": skillHead + how})
	}
}

// A registry answers "not modified" to a cached list, so damage in one would last for good.
func TestDamagedListOfReleasesIsFetchedAgain(t *testing.T) {
	p := newTrial(t)
	p.declareSkill(remoteKinds["npm"](p, bulkySkill(), direct))
	p.succeeds("plan")
	p.must(os.RemoveAll(p.file(".cache/loadout/archives")))
	path := p.only(".cache/loadout/registry/*")
	data := p.text(path)
	p.contains(data, "sha512-")
	p.must(os.WriteFile(path, []byte(flipped(data, strings.Index(data, "sha512-")+10)), 0o600))
	p.succeeds("apply", "--yes")
	p.installed(bulkySkill())
}
