package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/loadout/loadout/reconcile/place"
	"github.com/loadout/loadout/reconcile/status"
	"github.com/loadout/loadout/spec"
)

// Item describes one item in full.
func (v *View) Item(s *status.Condition) {
	item := s.Item
	v.line(bold, "%s", item.Address)
	v.field("state", strings.TrimSuffix(string(s.State)+"\n"+s.Reason, "\n"))
	v.field("cause", item.Cause)
	v.field("declared", item.Declared)
	v.field("about", item.Description)
	v.field("notes", item.Notes)
	v.field("source", s.Source)
	v.field("layout", item.Layout)
	v.field("apps", strings.Join(s.Apps, ", "))
	v.field("globs", strings.Join(item.Globs, ", "))
	v.field("runs", strings.Join(item.Runs, "\n"))
	var lines []string
	for _, setting := range item.Prompt.Settings {
		lines = append(lines, setting.Key+":"+setting.YAML)
	}
	v.field("settings", strings.Join(lines, "\n"))
	lines = nil
	for _, scope := range s.Scopes {
		lines = append(lines, fmt.Sprintf("%s in %s (%s)", map[bool]string{true: "on", false: "off"}[scope.On], scope.Where, scope.Line))
	}
	v.field("scope", strings.Join(lines, "\n"))
	lines = nil
	for _, place := range s.Places {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s (%s) %s", place.Path, strings.Join(place.Apps, ", "), place.Reason)))
	}
	v.field("places", strings.Join(lines, "\n"))
	if item.Server != nil {
		v.field(commandLabel(item.Server.Summary()), item.Server.Summary())
		if item.Server.Mode == spec.Direct && slices.ContainsFunc(s.Places, func(p status.Place) bool { return p.Supervised }) {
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
	*status.Condition
	Scopes []place.Decision `json:"scopes"`
	Places []status.Place   `json:"places"`
	Item   *shownItem       `json:"item"`
}

// shownItem is an item with its failure as text.
type shownItem struct {
	*spec.Item
	Team    *shownItem `json:"team,omitempty"`
	Failure string     `json:"failure,omitempty"`
}

func showItem(item *spec.Item) *shownItem {
	if item == nil {
		return nil
	}
	shown := &shownItem{Item: item, Team: showItem(item.Team)}
	if item.Failure != nil {
		shown.Failure = item.Failure.Error()
	}
	return shown
}

// Details gives an item's JSON document.
func Details(s *status.Condition) ItemDetails {
	return ItemDetails{1, s, s.Scopes, append([]status.Place{}, s.Places...), showItem(s.Item)}
}
