package app

import (
	"slices"
	"strconv"
	"strings"

	"github.com/loadout/loadout/spec"
)

func ruleSlot(place spec.RulePlace, name string) spec.Slot {
	if place.Style == spec.RuleRegion {
		return spec.Slot{Form: spec.Region, Path: place.Path, Key: []string{name}}
	}
	return spec.Slot{Form: spec.WholeFile, Path: fill(place.Path, name)}
}

func (r *Renderer) rule(p Placement) {
	paths := func(keep func(spec.RulePlace) bool) func(*spec.App) []string {
		return func(app *spec.App) (paths []string) {
			for _, place := range r.places(p.Site, app).Rules {
				if keep(place) {
					paths = append(paths, place.Path)
				}
			}
			return paths
		}
	}
	reads := paths(func(spec.RulePlace) bool { return true })
	usable := paths(func(place spec.RulePlace) bool {
		return place.Style != spec.RuleRegion || r.takes(p.Site, place.Path, false)
	})
	what, serves := "rules", usable
	if len(p.Globs) > 0 {
		what, serves = "rules with globs", func(app *spec.App) []string {
			// An app that honours globs somewhere gets the rule there.
			if native := paths(func(place spec.RulePlace) bool { return place.Style != spec.RuleRegion })(app); native != nil {
				return native
			}
			return usable(app)
		}
	}
	for _, c := range r.choose(p, what, reads, serves) {
		first := c.readers[0]
		place := r.places(p.Site, first).Rules[slices.Index(reads(first), c.path)]
		if place.Style == spec.RuleRegion && len(p.Globs) > 0 {
			r.Notice(p.Address, "%s has no globs, so its readers (%s) always load the text, with a line that names the files it is for",
				c.path, strings.Join(c.readers.Names(), ", "))
		}
		r.put(p, c, Output{Slot: ruleSlot(place, p.Address.Name()), Value: ruleText(place.Style, p.Item)})
	}
}

func ruleText(style spec.RuleStyle, item *spec.Item) string {
	var front []string
	description := strings.Join(strings.Fields(item.Description), " ")
	if description != "" && style != spec.RulePaths {
		front = append(front, "description: "+strconv.Quote(description))
	}
	joined := strings.Join(expandBraces(item.Globs), ",")
	switch style {
	case spec.RuleRegion:
		if len(item.Globs) == 0 {
			return item.Text
		}
		return "Only for files that match `" + strings.Join(item.Globs, "`, `") + "`:\n\n" + item.Text
	case spec.RulePaths:
		if len(item.Globs) > 0 {
			front = append(front, "paths:")
		}
		for _, glob := range item.Globs {
			front = append(front, "  - "+strconv.Quote(glob))
		}
	case spec.RuleApplyTo:
		if joined == "" {
			joined = "**"
		}
		front = append(front, "applyTo: "+strconv.Quote(joined))
	case spec.RuleMDC:
		// Cursor does not read this line as YAML: quotes would become part of a glob.
		if joined != "" {
			front = append(front, "globs: "+joined)
		}
		front = append(front, "alwaysApply: "+strconv.FormatBool(joined == ""))
	}
	if front == nil {
		if strings.HasPrefix(item.Text, "---") {
			return "\n" + item.Text + "\n" // so that a leading rule is not taken for front matter
		}
		return item.Text + "\n"
	}
	return "---\n" + strings.Join(front, "\n") + "\n---\n\n" + item.Text + "\n"
}

// expandBraces turns *.{ts,tsx} into *.ts and *.tsx, for apps that split a list
// of globs at every comma.
func expandBraces(globs []string) []string {
	const most = 256
	var expanded []string
	for pending := slices.Clone(globs); len(pending) > 0; {
		glob := pending[0]
		pending = pending[1:]
		end := strings.IndexByte(glob, '}')
		start := strings.LastIndexByte(glob[:max(end, 0)], '{')
		if start < 0 || len(expanded)+len(pending) > most {
			if !slices.Contains(expanded, glob) {
				expanded = append(expanded, glob)
			}
			continue
		}
		var options []string
		for option := range strings.SplitSeq(glob[start+1:end], ",") {
			options = append(options, glob[:start]+option+glob[end+1:])
		}
		pending = append(options, pending...)
	}
	return expanded
}
