package reconcile

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/edit"
	"github.com/loadout/loadout/reconcile/audit"
	"github.com/loadout/loadout/spec"
)

// The most that is searched for hidden text: the bytes of one file, and files in all.
const (
	maxAuditedFile  = 100 << 20
	maxAuditedFiles = 200_000
)

// appFiles checks what any app would load here, chosen or not: in each workspace, and at user level.
func (a *auditor) appFiles() {
	a.findOwned()
	sites := append(slices.Collect(maps.Values(a.folders())), app.UserLevel)
	slices.SortFunc(sites, func(x, y app.Site) int { return strings.Compare(x.Dir, y.Dir) })
	files, read := map[string]*sharedFile{}, map[string]bool{}
	var budget edit.Budget
	for _, site := range slices.Compact(sites) {
		site.Personal = true
		for _, described := range a.apps() {
			places := site.Places(a.Host, described)
			for _, table := range places.Servers {
				for _, name := range append([]string{table.Path}, table.Aliases...) {
					resolved := a.realPath(name)
					if files[resolved] == nil {
						shown, format := a.display(a.absolute(name)), app.FormatOf(name, table.Format)
						files[resolved] = readSharedWithin(&budget, a.files, resolved, shown, format)
					}
					a.entries(files[resolved], name, table, read)
				}
			}
			a.content(site, described, places)
		}
	}
	for _, file := range files {
		// A user-level file may be an app's whole state, with its own sign-in in it.
		if !spec.IsHostPath(file.name) {
			a.report.Tokens(file.name, file.data)
		}
	}
	if !a.User {
		a.nestedProse()
	}
}

func (a *auditor) unreadable(name string, err error) {
	at, message := audit.Place{File: name}, "it cannot be read: "+cause(err)
	if syntax, ok := errors.AsType[*edit.SyntaxError](err); ok {
		at.Line, message = syntax.Line, "it cannot be read: "+syntax.Cause
	}
	if !disk.IsMissing(err) {
		a.report.Add(audit.Unchecked, at, message, "fix that, then run audit again")
	}
}

// entries checks one table of servers. read holds the entries that are done, since apps share files.
func (a *auditor) entries(file *sharedFile, name string, table spec.ServerFile, read map[string]bool) {
	if file.err != nil {
		a.unreadable(file.name, file.err)
		return
	}
	value, _, err := file.document.Get(table.Key...)
	if err != nil {
		a.unreadable(file.name, err)
	}
	servers, _ := value.(map[string]any)
	for server, entry := range servers {
		key := append(slices.Clip(table.Key), server)
		place := a.placeKey(a.Dir, spec.Slot{Form: spec.Entry, Path: name, Key: key})
		parsed, err := app.Parse(table.Dialect, entry)
		if errors.Is(err, app.ErrNoServer) {
			parsed, err = app.ParseAny(entry)
		}
		if read[place] || errors.Is(err, app.ErrNoServer) {
			continue
		}
		read[place] = true
		at, label := audit.Place{File: file.name, Line: file.document.Line(key...)}, "the server "+strconv.Quote(server)
		a.report.Secrets(label, parsed.Server, at, file.data)
		// An imported entry has its block, and the plan says what it waits for.
		if a.owned[place] || parsed.Relay || parsed.Disabled {
			continue
		}
		adopt := "loadout import"
		if spec.IsHostPath(name) && !table.Private || a.User {
			adopt += " --user"
		}
		a.report.Add(audit.Unowned, at, "no manifest owns "+label, "declare it with "+adopt+", or delete it")
		a.report.Server(label, &spec.Item{}, parsed.Server, at)
		if v := a.guard.policies.Server(&spec.Item{}, parsed.Server); v != nil {
			a.report.Add(audit.PolicyViolation, at, fmt.Sprintf("%s breaks %s", label, v.Rule), "delete it, or ask whoever keeps that policy")
		}
	}
}

// content searches an app's skills, rules, commands and agents.
func (a *auditor) content(site app.Site, described *spec.App, places spec.Places) {
	paths := slices.Clone(places.Skills)
	for _, place := range places.Rules {
		paths = append(paths, place.Path)
		for _, name := range described.Prose {
			if place.Style != spec.RuleRegion && strings.Count(place.Path, "/") > 1 {
				paths = append(paths, path.Join(path.Dir(path.Dir(place.Path)), name))
			}
		}
	}
	for _, place := range slices.Concat(places.Commands, places.Agents) {
		paths = append(paths, place.Path)
	}
	for _, name := range described.Prose {
		if site.Dir != "" {
			paths = append(paths, site.Prefix+name)
		}
	}
	for _, name := range paths {
		if i := strings.LastIndex(name, "NAME"); i >= 0 {
			name, _ = path.Split(name[:i])
		}
		if name != "" {
			a.search(a.absolute(name))
		}
	}
}

// search looks for hidden text in a file or folder. It follows links, as the apps do.
func (a *auditor) search(name string) {
	resolved := a.realPath(name)
	if a.seen[resolved] || len(a.seen) > maxAuditedFiles {
		return
	}
	a.seen[resolved] = true
	switch kind, err := a.files.Kind(resolved); {
	case len(a.seen) > maxAuditedFiles:
		a.unreadable(a.display(name), fmt.Errorf("the apps' folders hold more files than the limit of %d", maxAuditedFiles))
	case err != nil:
		a.unreadable(a.display(name), err)
	case kind.IsDir():
		entries, err := a.files.ReadDir(resolved)
		if err != nil {
			a.unreadable(a.display(name), err)
		}
		for _, entry := range entries {
			if !slices.Contains([]string{".git", "node_modules", ".venv"}, entry.Name()) {
				a.search(filepath.Join(name, entry.Name()))
			}
		}
	case kind.IsRegular():
		data, err := a.files.ReadFile(resolved, maxAuditedFile)
		if err != nil {
			a.unreadable(a.display(name), err)
		}
		a.report.Hidden(a.display(name), data)
	}
}

// nestedProse searches the rule files that apps load from any folder of a project.
func (a *auditor) nestedProse() {
	// A folder that cannot be listed is closed to the apps too.
	_ = filepath.WalkDir(a.Dir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && name != a.Dir && (entry.Name()[0] == '.' || entry.Name() == "node_modules"):
			return fs.SkipDir
		case slices.Contains([]string{"AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md"}, entry.Name()):
			a.search(name)
		}
		return nil
	})
}
