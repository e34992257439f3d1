package resolve

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/loadout/loadout/spec"
)

// maxDescription leaves room within the 1,024 characters that a skill's description may have.
const maxDescription = 700

// loadsOnDemand decides by the outermost load that is set: whoever includes a
// package has the last word on it.
func (t *task) loadsOnDemand() bool {
	load := t.Load
	for p := t.in; p != nil; p = p.in {
		load = cmp.Or(p.Load, load)
	}
	return load == spec.OnDemand || load == "" && t.in != nil
}

// asSkill gives a rule the skill that holds it. The agent always sees a skill's
// description, so that is the rule's first line.
func asSkill(item *spec.Item) {
	first, _, _ := strings.Cut(item.Text, "\n")
	first = strings.TrimSpace(strings.TrimLeft(first, "#"))
	if runes := []rune(first); len(runes) > maxDescription {
		first = string(runes[:maxDescription]) + "..."
	}
	when := "Load this rule before work that it covers"
	if len(item.Globs) > 0 {
		when += ", in files that match " + strings.Join(item.Globs, ", ")
	}
	own := strings.Join(strings.Fields(item.Description), " ")
	description := strings.TrimSpace(strings.TrimRight(first, ".")+". "+own) + " " + when + "."
	data := fmt.Appendf(nil, "---\nname: %q\ndescription: %q\n---\n\n%s\n", item.Address.Name(), description, item.Text)
	item.OnDemand = true
	item.Files = spec.Tree{{
		Path: "SKILL.md", Digest: spec.DigestText(data), Denied: item.Denied,
		Read: func() ([]byte, error) { return data, nil },
	}}
}
