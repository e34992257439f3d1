package app

import (
	"slices"
	"strings"

	"github.com/loadout/loadout/spec"
)

// MergingFields keeps the apps that merge a project's and a user's server of one name field by field.
func (s Set) MergingFields() Set {
	return slices.DeleteFunc(slices.Clone(s), func(app *spec.App) bool { return !app.MergesFields })
}

// Titles lists the apps as a sentence names them.
func (s Set) Titles() (titles []string) {
	for _, app := range s {
		titles = append(titles, app.Title)
	}
	return titles
}

// LoadsFromAnyFolder reports whether one of the apps loads a file of that name as a rule,
// wherever it stands in a project.
func (s Set) LoadsFromAnyFolder(name string) bool {
	return slices.ContainsFunc(s, func(app *spec.App) bool { return slices.Contains(app.NestedProse, name) })
}

// ImportRank orders the apps for an import, which reads the servers of a higher rank first.
func (s Set) ImportRank(name string) int {
	for _, app := range s {
		if app.Name == name {
			return app.ImportRank
		}
	}
	return 0
}

// IsImpatient reports whether an MCP client, given by the name that it sends, starts work without a slow server.
func (s Set) IsImpatient(client string) bool {
	return slices.ContainsFunc(s, func(app *spec.App) bool { return app.Impatient && strings.Contains(client, app.Name) })
}
