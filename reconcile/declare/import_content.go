package declare

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loadout/loadout/catalog/resolve"
	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/drivers/secret/detect"
	"github.com/loadout/loadout/drivers/source"
	"github.com/loadout/loadout/drivers/worktree"
	"github.com/loadout/loadout/reconcile/declare/tidy"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/spec"
)

// appContent is a skill's folder, or the file of a rule, a command or an agent, in a place that apps read.
type appContent struct {
	contentPlace
	name, path string
	readers    []string
	// ignored says that git keeps it from the team.
	ignored bool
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

// content surveys all but servers. It reads them as apply will, so that none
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
	var tree *worktree.Tree
	if root := s.files.Repository(s.r.Dir); root != "" && !s.User {
		tree = worktree.Open(s.files, s.r.Host, root)
	}
	for i, c := range found {
		c.item = items[i]
		c.ignored = tree != nil && c.item.LocalPath != "" && tree.Ignores(c.item.LocalPath, c.kind == spec.KindSkill) && !tree.Tracks(c.item.LocalPath)
		s.identify(c)
		key := c.kind.Address(tidy.Name(c.name))
		groups[key] = append(groups[key], c)
	}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		s.contentItem(groups[key])
	}
	return nil
}

func (s *surveyor) identify(c *appContent) {
	asked := s.only == "" || slices.Contains(c.readers, s.only)
	switch {
	case c.kind == spec.KindAgent && c.prompt == spec.PromptCodex && asked:
		s.warn(ownFeatures, c.path)
	case c.item.Failure != nil && asked:
		s.warn("%s is left out: %s", c.path, strings.TrimPrefix(c.item.Failure.Error(), c.source()+": "))
	case c.item.Failure != nil:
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
		data, _ := s.files.ReadFile(c.item.LocalPath, maxMarkdown) // It has just been read.
		if problem := c.identifyText(data); problem != "" && asked {
			s.warn(problem, c.path)
		}
	}
}

const ownFeatures = "%s is left out, since it uses settings or syntax of its own app, which other apps would not get; to share it, write it in Claude Code's format"

// identifyText gives a file its identity, or else a warning in which %s stands for its path.
func (c *appContent) identifyText(data []byte) (problem string) {
	item := c.item
	switch front, _ := source.SplitFrontMatter(spec.PlainText(data)); {
	case detect.Tokens(data) != nil:
		return "%s is left out, since it holds a token, which would be copied to other apps; remove that, then run import again"
	case c.kind == spec.KindRule && item.Globs == nil && !alwaysOn(c.rule, front):
		return "%s is left out, since its app loads it only on demand, and as a declared rule it would always be on"
	case c.kind == spec.KindRule:
		c.identity = fmt.Sprintf("%q %q", item.Globs, item.Text)
	case !app.Understood(c.prompt, item):
		return ownFeatures
	default:
		c.identity = fmt.Sprintf("%q %q %q %t %q", cmp.Or(front.String("name"), c.name), item.Description, item.Text, item.Prompt.Gemini, item.Prompt.Settings)
	}
	return ""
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
	if shared := slices.IndexFunc(copies, func(c *appContent) bool { return c.identity == first.identity && !c.ignored }); first.ignored && shared >= 0 {
		first = copies[shared]
	}
	name := first.name
	if first.kind.CheckName(name) != nil {
		name = tidy.Name(name)
	}
	item := Importable{Address: first.kind.Address(name), Name: first.name, source: first.source(), Local: first.ignored}
	if first.ignored {
		item.Notes = []string{fmt.Sprintf("git ignores %s, so your team would not have it; to share it, move it to %ss/, change the source, and move the block to %s", first.path, first.kind, spec.ManifestFile)}
	}
	var readers, barred, others []string
	for _, c := range copies {
		if c.identity != first.identity {
			barred, others = append(barred, c.readers...), append(others, c.path)
			continue
		}
		readers, item.From, item.Paths = withNew(readers, c.readers...), withNew(item.From, s.likeliest(c.readers)), append(item.Paths, c.path)
		// Each app spells front matter its own way, so a copy is replaced, where a skill's is adopted.
		if c.kind != spec.KindSkill && c.item.LocalPath != first.item.LocalPath {
			data, _ := s.files.ReadFile(c.item.LocalPath, maxMarkdown) // It has just been read.
			record := plan.ImportedFile(c.slot(), plan.Holder{Personal: s.User}, item.Address, []string{s.likeliest(c.readers)}, string(spec.PlainText(data)))
			item.takeovers = append(item.takeovers, plan.Import{Record: record})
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
