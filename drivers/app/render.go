package app

import (
	"fmt"
	"slices"
	"strings"

	"github.com/loadout/loadout/spec"
)

// Output is what one slot should hold.
type Output struct {
	Slot    spec.Slot
	Address spec.Address
	// Apps are the chosen apps that read the slot.
	Apps []string
	// Value is an entry or member in the forms that package edit writes, or the
	// text of a region or whole file.
	Value any
	// Claims are fields of an entry that are ours even where Value has none:
	// those that decide what runs.
	Claims []string
	// Files is a folder's content.
	Files spec.Tree
	// Relayed marks an entry that starts loadout in place of the server.
	Relayed bool
	// Reason explains an output that is not what the manifest asked for.
	Reason string
	// Failure says why the slot cannot be filled.
	Failure string
}

// Notice is something that an item does not get in some app.
type Notice struct {
	Address spec.Address
	// Text follows a list of addresses in a warning.
	Text string
}

// Renderer turns items into outputs for one place.
type Renderer struct {
	// Apps are the manifest's chosen apps.
	Apps Set
	// Exists reports whether a file is there, by the path that a slot would have.
	Exists func(path string) bool

	Outputs []Output
	Notices []Notice

	covers map[string][]choice
}

// Add renders one enabled item.
func (r *Renderer) Add(item *spec.Item) {
	switch item.Address.Kind() {
	case spec.KindServer:
		r.server(item)
	case spec.KindSkill:
		dirs := func(app *spec.App) []string { return app.Project.Skills }
		for _, c := range r.choose(item, "skills", dirs, dirs) {
			r.put(item, c, Output{Slot: skillSlot(c.path, item.Address.Name()), Files: item.Files})
		}
	case spec.KindRule:
		r.rule(item)
	}
}

func skillSlot(dir, name string) spec.Slot {
	return spec.Slot{Form: spec.Folder, Path: dir + "/" + name}
}

func (r *Renderer) put(item *spec.Item, c choice, output Output) {
	output.Address, output.Apps = item.Address, c.readers.Names()
	r.Outputs = append(r.Outputs, output)
}

func (r *Renderer) notice(item *spec.Item, format string, args ...any) {
	r.Notices = append(r.Notices, Notice{item.Address, fmt.Sprintf(format, args...)})
}

// choose covers an item's apps, and names those that it misses or overshoots.
// what names the sort of item, for the notice and the cache.
func (r *Renderer) choose(item *spec.Item, what string, reads, serves func(*spec.App) []string) []choice {
	targets := r.Apps.Only(item.Apps)
	key := what + " " + strings.Join(item.Apps, " ")
	choices, ok := r.covers[key]
	if !ok {
		if r.covers == nil {
			r.covers = map[string][]choice{}
		}
		choices = cover(r.Apps, targets, reads, serves)
		r.covers[key] = choices
	}
	for _, app := range targets {
		if len(serves(app)) == 0 {
			r.notice(item, "not installed in %s, which has no place for %s here", app.Name, what)
		}
	}
	for _, c := range choices {
		for _, app := range c.readers {
			if !slices.Contains(targets, app) {
				r.notice(item, "also seen by %s, which reads %s too", app.Name, c.path)
			}
		}
	}
	return choices
}
