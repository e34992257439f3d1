package app

import (
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/edit"
	"github.com/loadout/loadout/spec"
)

// editorExtensions is the file that VS Code and its forks share.
const editorExtensions = ".vscode/extensions.json"

// extensionSlot names the extension in lower case, so that a slot is the same
// however the id is spelled.
func extensionSlot(file, id string, wanted bool) spec.Slot {
	key := "unwantedRecommendations"
	if wanted {
		key = "recommendations"
	}
	return spec.Slot{Form: spec.Member, Path: file, Key: []string{key}, Member: strings.ToLower(id)}
}

// Editors keeps the apps that take a project's word on extensions.
func (s Set) Editors() Set {
	return slices.DeleteFunc(slices.Clone(s), func(app *spec.App) bool { return !app.Editor })
}

// Recommend lists an editor extension as wanted or unwanted in a folder, for
// the named editors. It reports whether the site can take that.
func (r *Renderer) Recommend(address spec.Address, site Site, wanted bool, editors []string) bool {
	slot := extensionSlot(site.Prefix+editorExtensions, address.Name(), wanted)
	if !r.takes(site, slot.Path, false) {
		return false
	}
	output := Output{Slot: slot, Address: address, Site: site, Apps: editors, Format: edit.JSON, Value: slot.Member}
	if !wanted {
		output.Switch, output.Reason = true, "lists it as unwanted"
	}
	r.Outputs = append(r.Outputs, output)
	return true
}
