package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/loadout/loadout/reconcile"
	"github.com/loadout/loadout/spec"
)

// Item describes one item in full.
func (v *View) Item(status *reconcile.ItemStatus) {
	item := status.Item
	v.line(bold, "%s", item.Address)
	v.field("state", strings.TrimSuffix(string(status.State)+"\n"+status.Reason, "\n"))
	v.field("cause", item.Cause)
	v.field("declared", item.Declared)
	v.field("about", item.Description)
	v.field("notes", item.Notes)
	v.field("source", status.Source)
	v.field("layout", item.Layout)
	v.field("apps", strings.Join(status.Apps, ", "))
	v.field("globs", strings.Join(item.Globs, ", "))
	v.field("runs", strings.Join(item.Runs, "\n"))
	var lines []string
	for _, setting := range item.Prompt.Settings {
		lines = append(lines, setting.Key+":"+setting.YAML)
	}
	v.field("settings", strings.Join(lines, "\n"))
	lines = nil
	for _, scope := range status.Scopes {
		lines = append(lines, fmt.Sprintf("%s in %s (%s)", map[bool]string{true: "on", false: "off"}[scope.On], scope.Where, scope.Line))
	}
	v.field("scope", strings.Join(lines, "\n"))
	lines = nil
	for _, place := range status.Places {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s (%s) %s", place.Path, strings.Join(place.Apps, ", "), place.Reason)))
	}
	v.field("places", strings.Join(lines, "\n"))
	if item.Server != nil {
		v.field(commandLabel(item.Server.Summary()), item.Server.Summary())
		if item.Server.Mode == spec.Direct && slices.ContainsFunc(status.Places, func(p reconcile.Place) bool { return p.Relayed }) {
			v.field("mode", "declared direct, but supervised in each place above that says through loadout run")
		}
		v.field("resolved", spec.Block{Type: string(spec.KindServer), Label: item.Address.Name(), Body: item.Server.Body()}.String())
	}
	lines = nil
	for _, file := range item.Files {
		lines = append(lines, file.Path)
	}
	v.field("files", strings.Join(lines, "\n"))
	v.field("text", item.Text)
}

func (v *View) field(label, text string) {
	for line := range strings.Lines(text) {
		v.put(dim, fmt.Sprintf("  %-9s ", label))
		v.line(plain, "%s", strings.TrimRight(line, "\r\n"))
		label = ""
	}
}

// ItemDetails is the JSON document of one item.
type ItemDetails struct {
	Format int `json:"format"`
	*reconcile.ItemStatus
	Scopes []reconcile.Scope `json:"scopes"`
	Places []reconcile.Place `json:"places"`
	Item   *spec.Item        `json:"item"`
}

// Details gives an item's JSON document.
func Details(status *reconcile.ItemStatus) ItemDetails {
	return ItemDetails{1, status, status.Scopes, append([]reconcile.Place{}, status.Places...), status.Item}
}
