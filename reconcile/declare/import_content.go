package declare

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loadout/loadout/catalog/resolve"
	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/drivers/source"
	"github.com/loadout/loadout/reconcile/declare/tidy"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

const maxRuleFile = 1 << 20

// appContent is a skill's folder or a rule's file, in a place that apps read.
type appContent struct {
	kind       spec.Kind
	name, path string
	style      spec.RuleStyle
	readers    []string
	// item is what a block with this source resolves to, and identity tells
	// copies apart. That is "" for what cannot be imported.
	item     *spec.Item
	identity string
}

func (c *appContent) source() string {
	if spec.IsHostPath(c.path) {
		return c.path
	}
	return "./" + c.path
}

func (c *appContent) slot() spec.Slot {
	if c.kind == spec.KindSkill {
		return spec.Slot{Form: spec.Folder, Path: c.path}
	}
	return spec.Slot{Form: spec.WholeFile, Path: c.path}
}

// content surveys skills and rules. It reads them as apply will, so that none
// is declared which would then be blocked.
func (s *surveyor) content(ctx context.Context, site app.Site) error {
	found := s.listContent(site)
	trial := &spec.Manifest{}
	for _, c := range found {
		trial.Items = append(trial.Items, &spec.Declaration{Address: c.kind.Address(c.name), Enabled: true, Source: spec.Source{Location: c.source()}})
	}
	resolver := resolve.Resolver{Manifest: trial, Dir: s.r.Dir, Files: s.files, Store: &source.Store{Host: s.r.Host, Offline: true}}
	items, err := resolver.Each(ctx, resolver.Manifest.Items)
	if err != nil {
		return err
	}
	groups := map[spec.Address][]*appContent{}
	for i, c := range found {
		c.item = items[i]
		s.identify(c)
		key := c.kind.Address(tidy.Name(c.name))
		groups[key] = append(groups[key], c)
	}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		s.contentItem(groups[key])
	}
	return nil
}

// listContent finds the skills and rules that are neither written nor declared, and notes hand-written files.
func (s *surveyor) listContent(site app.Site) (found []*appContent) {
	sources := map[string]bool{}
	for _, d := range s.draft.manifest.Items {
		if d.Source.Scheme() == spec.Local {
			sources[s.real(s.r.Dir, path.Join(d.Source.Location, d.Source.Path))] = true
		}
	}
	byPattern := map[string][]*appContent{}
	list := func(reader string, kind spec.Kind, place spec.RulePlace) {
		if _, listed := byPattern[place.Path]; !listed {
			byPattern[place.Path] = s.listPlace(kind, place, sources)
			found = append(found, byPattern[place.Path]...)
		}
		for _, c := range byPattern[place.Path] {
			c.readers = append(c.readers, reader)
		}
	}
	for _, a := range s.apps {
		places, prose := site.Places(s.r.Host, a), slices.Clone(a.Prose)
		for _, dir := range places.Skills {
			list(a.Name, spec.KindSkill, spec.RulePlace{Path: dir + "/NAME"})
		}
		if s.User {
			prose = nil
		}
		for _, place := range places.Rules {
			if place.Style == spec.RuleRegion {
				prose = append(prose, place.Path)
				continue
			}
			list(a.Name, spec.KindRule, place)
			for _, name := range a.Prose {
				prose = append(prose, path.Join(path.Dir(path.Dir(place.Path)), name))
			}
		}
		for _, place := range slices.Concat(places.Commands, places.Agents) {
			dir := path.Dir(place.Path)
			entries, _ := s.files.ReadDir(s.real(s.r.Dir, dir)) // Most apps have none.
			for _, entry := range entries {
				if name := dir + "/" + entry.Name(); !s.owned[s.slotKey(s.r.Dir, spec.Slot{Form: spec.WholeFile, Path: name})] && !sources[s.real(s.r.Dir, name)] {
					prose = append(prose, name)
				}
			}
		}
		for _, name := range prose {
			data, _ := s.files.ReadFile(s.real(s.r.Dir, name), maxRuleFile) // Only its presence matters.
			text := strings.TrimSpace(string(spec.PlainText(data)))
			if ours := strings.HasPrefix(text, "<!-- loadout:") && strings.HasSuffix(text, "-->"); text != "" && !ours && (s.only == "" || s.only == a.Name) {
				s.Prose = withNew(s.Prose, name)
			}
		}
	}
	return found
}

func (s *surveyor) listPlace(kind spec.Kind, place spec.RulePlace, sources map[string]bool) (found []*appContent) {
	dir, pattern := path.Split(place.Path)
	prefix, suffix, _ := strings.Cut(pattern, "NAME")
	// An app may take a file where its folder would be.
	if mode, err := s.files.Kind(s.real(s.r.Dir, dir)); err != nil || !mode.IsDir() {
		return nil
	}
	entries, err := s.files.ReadDir(s.real(s.r.Dir, dir))
	s.unreadable(dir, err)
	for _, entry := range entries {
		c := &appContent{kind: kind, path: dir + entry.Name(), style: place.Style}
		resolved := s.real(s.r.Dir, c.path)
		mode, err := s.files.Kind(resolved)
		name, starts := strings.CutPrefix(entry.Name(), prefix)
		name, ends := strings.CutSuffix(name, suffix)
		switch c.name = name; {
		case err != nil || entry.Name()[0] == '.':
		case kind == spec.KindRule && mode.IsDir():
			s.Prose = withNew(s.Prose, c.path+"/")
		case !starts || !ends || kind == spec.KindSkill && !mode.IsDir() || s.owned[s.slotKey(s.r.Dir, c.slot())]:
		case sources[resolved]:
			s.inUse = true
		case !s.taken[itemKey(kind.Address(name))] && !s.taken[itemKey(kind.Address(tidy.Name(name)))] && !s.outside(c.path):
			s.inUse, found = true, append(found, c)
		}
	}
	return found
}

func (s *surveyor) identify(c *appContent) {
	asked := s.only == "" || slices.Contains(c.readers, s.only)
	switch {
	case c.item.Failure != "" && asked:
		s.warn("%s is left out: %s", c.path, strings.TrimPrefix(c.item.Failure, c.source()+": "))
	case c.item.Failure != "":
	case c.kind == spec.KindSkill:
		c.identity = string(c.item.Files.Digest())
		for _, file := range c.item.Files {
			c.identity += fmt.Sprint(file.Exec)
		}
		// A clone is more than its files, and cannot be adopted as a copy of them.
		if _, err := s.files.Kind(filepath.Join(c.item.LocalPath, ".git")); err == nil {
			c.identity += c.item.LocalPath
		}
	default:
		data, _ := s.files.ReadFile(c.item.LocalPath, maxRuleFile) // It has just been read.
		_, hasToken := spec.MaskTokens(data)
		switch front, _ := source.SplitFrontMatter(spec.PlainText(data)); {
		case !hasToken && (c.item.Globs != nil || alwaysOn(c.style, front)):
			c.identity = fmt.Sprintf("%q %q", c.item.Globs, c.item.Text)
		case asked && hasToken:
			s.warn("%s is left out, since it holds a token, which would be copied to other apps; remove that, then run import again", c.path)
		case asked:
			s.warn("%s is left out, since its app loads it only on demand, and as a declared rule it would always be on", c.path)
		}
	}
}

// alwaysOn reports whether its app loads a rule without globs unasked.
func alwaysOn(style spec.RuleStyle, front source.FrontMatter) bool {
	if style == spec.RuleMDC {
		return strings.EqualFold(front.String("alwaysApply"), "true")
	}
	return slices.Contains([]string{"", "always", "always_on"}, cmp.Or(front.String("trigger"), front.String("inclusion")))
}

// contentItem makes one item of all that have a name. Its source is the copy
// that the most apps read, and no app that sees a different one gets it.
func (s *surveyor) contentItem(copies []*appContent) {
	slices.SortStableFunc(copies, func(a, b *appContent) int { return len(b.readers) - len(a.readers) })
	i := slices.IndexFunc(copies, func(c *appContent) bool {
		return c.identity != "" && (s.only == "" || slices.Contains(c.readers, s.only))
	})
	if i < 0 {
		return
	}
	first := copies[i]
	name := first.name
	if first.kind.CheckName(name) != nil {
		name = tidy.Name(name)
	}
	item := Importable{Address: first.kind.Address(name), Name: first.name, source: first.source()}
	var readers, barred, others []string
	for _, c := range copies {
		if c.identity != first.identity {
			barred, others = append(barred, c.readers...), append(others, c.path)
			continue
		}
		readers, item.From, item.Paths = withNew(readers, c.readers...), withNew(item.From, s.likeliest(c.readers)), append(item.Paths, c.path)
		// Each app spells a rule's front matter its own way, so a copy is replaced, where a skill's is adopted.
		if c.kind == spec.KindRule && c.item.LocalPath != first.item.LocalPath {
			data, _ := s.files.ReadFile(c.item.LocalPath, maxRuleFile) // It has just been read.
			record := plan.ImportedFile(c.slot(), plan.Holder{Personal: s.User}, item.Address, []string{s.likeliest(c.readers)}, string(spec.PlainText(data)))
			item.takeovers = append(item.takeovers, state.Import{Record: record})
		}
	}
	if others != nil {
		item.Apps = slices.DeleteFunc(readers, func(name string) bool {
			return slices.Contains(barred, name) || !slices.Contains(item.From, name) && !slices.Contains(s.chosen(), name)
		})
		if len(item.Apps) == 0 {
			s.warn("%s is left out, since it differs from %s, which the same apps read; make them equal or rename one, then run import again",
				first.path, strings.Join(others, " and "))
			return
		}
		item.Notes = append(item.Notes, "it differs from "+strings.Join(others, " and ")+", which is left alone")
	}
	if name != first.name {
		item.Notes = append(item.Notes, "its apps will see it under both names until you move "+first.path+" elsewhere and change the source")
	}
	s.Items = append(s.Items, item)
}
