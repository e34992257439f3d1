package resolve

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/loadout/loadout/drivers/source"
	"github.com/loadout/loadout/spec"
)

const maxRule = 1 << 20

func (r *Resolver) rule(ctx context.Context, t *task) error {
	d, item := t.Declaration, t.item
	data, where := []byte(d.Content), "content"
	if t.from.Scheme() != spec.Inline {
		opened, err := r.open(ctx, t)
		if err != nil {
			return err
		}
		if where = t.from.String(); opened.path == "" {
			return fmt.Errorf("%s holds many files; add path = \"FILE.md\" to name the rule in it", where)
		}
		if data, err = opened.ReadFile(opened.path, maxRule); err != nil {
			return fmt.Errorf("%s: %w", where, err)
		}
		if err := pinContent(item, spec.DigestText(data)); err != nil {
			return err
		}
	}
	if !utf8.Valid(data) || !spec.IsText(data) {
		return fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", where)
	}
	if err := refuseHidden(where, data); err != nil {
		return err
	}
	front, body := source.SplitFrontMatter(spec.PlainText(data))
	item.Text = strings.TrimRight(strings.TrimLeft(string(body), "\n"), " \t\n")
	if item.Text == "" {
		return fmt.Errorf("%s holds no text; write the rule, or remove its block", where)
	}
	item.Description = cmp.Or(d.Description, front.String("description"))
	if item.Globs = d.Globs; d.Globs == nil {
		item.Globs = globsOf(front)
	}
	if t.loadsOnDemand() {
		asSkill(item)
	}
	return refuseHidden("globs and description", []byte(item.Description+strings.Join(item.Globs, " ")))
}

// globsOf reads the globs of a rule file that was written for one of the apps.
func globsOf(front source.FrontMatter) []string {
	if strings.EqualFold(front.String("alwaysApply"), "true") {
		return nil
	}
	var globs []string
	for _, key := range []string{"globs", "paths", "applyTo", "fileMatchPattern"} {
		for _, glob := range front.List(key) {
			if glob == "**" {
				return nil
			}
			globs = append(globs, strings.FieldsFunc(glob, unicode.IsControl)...)
		}
	}
	return globs
}
