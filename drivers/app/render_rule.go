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

// ruleOrSkill renders a rule that loads on demand as a skill. An app that has no skills gets the whole rule.
func (r *Renderer) ruleOrSkill(p ItemAtSite) {
	if p.OnDemand {
		first := len(r.Outputs)
		r.skill(p)
		p.For = r.unreached(p, first)
	}
	r.rule(p)
}

func (r *Renderer) rule(p ItemAtSite) {
	paths := func(keep func(spec.RulePlace) bool) func(*spec.App) []string {
		return func(app *spec.App) (paths []string) {
			for _, place := range p.Site.Places(r.Host, app).Rules {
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
			if native := paths(func(place spec.RulePlace) bool { return place.Style.HasGlobs() })(app); native != nil {
				return native
			}
			return usable(app)
		}
	}
	for _, c := range r.choose(p, what, reads, serves) {
		first := c.readers[0]
		place := p.Site.Places(r.Host, first).Rules[slices.Index(reads(first), c.path)]
		if !place.Style.HasGlobs() && len(p.Globs) > 0 {
			r.Notice(p.Address,
				"%s has no globs, so its readers (%s) always load the text, with a line that names the files it is for",
				c.path, strings.Join(c.readers.Names(), ", "))
		}
		r.put(p, c, Output{Slot: ruleSlot(place, p.Address.Name()), Value: ruleText(place.Style, p.Item)})
	}
}

func ruleText(style spec.RuleStyle, item *spec.Item) string {
	var front []string
	description := strings.Join(strings.Fields(item.Description), " ")
	if description != "" && (style == spec.RuleApplyTo || style == spec.RuleMDC || style == spec.RuleTrigger) {
		front = append(front, "description: "+strconv.Quote(description))
	}
	joined := strings.Join(expandBraces(item.Globs), ",")
	text := item.Text
	if !style.HasGlobs() && len(item.Globs) > 0 {
		text = "Only for files that match `" + strings.Join(item.Globs, "`, `") + "`:\n\n" + text
	}
	switch style {
	case spec.RuleRegion:
		return text
	case spec.RulePlain:
	case spec.RuleTrigger:
		if joined == "" {
			front = append(front, "trigger: always_on")
		} else {
			front = append(front, "trigger: glob", "globs: "+strconv.Quote(joined))
		}
	case spec.RuleInclusion:
		if joined == "" {
			front = append(front, "inclusion: always")
		} else {
			front = slices.Concat(front, []string{"inclusion: fileMatch", "fileMatchPattern:"}, yamlList(item.Globs))
		}
	case spec.RulePaths:
		if len(item.Globs) > 0 {
			front = slices.Concat(front, []string{"paths:"}, yamlList(item.Globs))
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
	return markdown(front, text)
}

// markdown puts lines of front matter over a text.
func markdown(front []string, text string) string {
	if front == nil {
		if strings.HasPrefix(text, "---") {
			return "\n" + text + "\n" // so that a leading rule is not taken for front matter
		}
		return text + "\n"
	}
	return "---\n" + strings.Join(front, "\n") + "\n---\n\n" + text + "\n"
}

func yamlList(members []string) (lines []string) {
	for _, member := range members {
		lines = append(lines, "  - "+strconv.Quote(member))
	}
	return lines
}

// expandBraces turns *.{ts,tsx} into *.ts and *.tsx, for apps that split a list
// of globs at every comma.
func expandBraces(globs []string) []string {
	// Each option repeats the rest of its glob, so a long one would grow with its square.
	const most, longest = 256, 1000
	var expanded []string
	seen := map[string]bool{}
	for pending := slices.Clone(globs); len(pending) > 0; {
		glob := pending[0]
		pending = pending[1:]
		end := strings.IndexByte(glob, '}')
		start := strings.LastIndexByte(glob[:max(end, 0)], '{')
		if start < 0 || len(expanded)+len(pending) > most || len(glob) > longest {
			if !seen[glob] {
				seen[glob], expanded = true, append(expanded, glob)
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
