package reconcile

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/drivers/edit"
	"github.com/loadout/loadout/spec"
)

// whollyPersonal reports whether an existing file holds personal entries and nothing
// else. Git overwrites a file that it ignores without asking, so no other may be hidden from it.
//
// Where state was lost, loadout's line in git's list still shows the file to be
// personal, and its entries are known by their names.
func (p *privacy) whollyPersonal(slotPath, real string, hidden bool) bool {
	whole, known := p.whole[real]
	if known {
		return whole
	}
	if records := p.personal[real]; len(records) > 0 || hidden {
		format := app.FormatOf(slotPath, "")
		if len(records) > 0 && records[0].Format != "" {
			format = records[0].Format
		} else if strings.EqualFold(path.Ext(slotPath), ".md") {
			format = edit.Markdown
		}
		whole = p.holdsNothingElse(p.u.sharedAt(real, slotPath, format), real)
	}
	p.whole[real] = whole
	return whole
}

func (p *privacy) holdsNothingElse(file *sharedFile, real string) bool {
	// A file that cannot be read blocks its items, and moving them elsewhere would hide that.
	if file.err != nil {
		return true
	}
	ours := map[string]bool{}
	for _, record := range p.personal[real] {
		ours[spec.Slot{Form: record.Slot.Form, Key: record.Slot.Key, Member: record.Slot.Member}.String()] = true
	}
	names := map[string]bool{spec.GatewayAddress(p.u.arguments()).Name(): true}
	for address := range p.u.items {
		names[strings.ToLower(address.Name())] = true
	}
	for _, line := range p.u.manifest.Off {
		names[strings.ToLower(line.Target.Name())] = true
	}
	isOurs := func(slot spec.Slot, name string) bool { return ours[slot.String()] || names[strings.ToLower(name)] }
	var onlyOurs func(key []string, value any) bool
	onlyOurs = func(key []string, value any) bool {
		switch value := value.(type) {
		case map[string]any:
			for name, inner := range value {
				key := append(slices.Clip(key), name)
				if !isOurs(spec.Slot{Form: spec.Entry, Key: key}, name) && !onlyOurs(key, inner) {
					return false
				}
			}
			return true
		case []any:
			return !slices.ContainsFunc(value, func(member any) bool {
				name := app.MemberName(member)
				return !isOurs(spec.Slot{Form: spec.Member, Key: key, Member: name}, name)
			})
		}
		return false
	}
	root, _, _ := file.document.Get()
	return !hasProse(file) && (file.format == edit.Markdown || root == nil || onlyOurs(nil, root))
}

// hasProse reports whether a file has comments, or text outside loadout's regions.
func hasProse(file *sharedFile) bool {
	switch file.format {
	case edit.Markdown:
		root, _, _ := file.document.Get()
		regions, _ := root.(map[string]any)
		var ops []edit.Op
		for name := range regions {
			ops = append(ops, edit.Op{Action: edit.Delete, Key: []string{name}})
		}
		rest, _, _ := file.document.Apply(ops, nil)
		return len(bytes.TrimSpace(spec.PlainText(rest))) > 0
	case edit.TOML:
		for line := range bytes.Lines(file.data) {
			if bytes.HasPrefix(bytes.TrimSpace(line), []byte("#")) {
				return true
			}
		}
		return false
	}
	return !file.document.Strict()
}
