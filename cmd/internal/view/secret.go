package view

import "github.com/loadout/loadout/drivers/secret"

// SecretList is the JSON document of `secret list`.
type SecretList struct {
	Format  int            `json:"format"`
	Secrets []secret.Entry `json:"secrets"`
}

// SecretChange is the JSON document of `secret set` and `secret remove`.
type SecretChange struct {
	Format      int          `json:"format"`
	Name        string       `json:"name"`
	Place       secret.Place `json:"place,omitempty"`
	Removed     bool         `json:"removed,omitempty"`
	Reconnected int          `json:"reconnected,omitempty"`
}

// Secrets lists names and places.
func (v *View) Secrets(entries []secret.Entry) {
	if len(entries) == 0 {
		v.line(plain, "No secrets. Add one with `loadout secret set NAME`.")
	}
	width := 0
	for _, entry := range entries {
		width = max(width, len(entry.Name))
	}
	for _, entry := range entries {
		v.line(plain, "%-*s  %s", width, entry.Name, entry.Place)
	}
}

// SecretSaved says where a value went.
func (v *View) SecretSaved(saved SecretChange) {
	v.line(plain, "Saved %s in %s.", saved.Name, placeName(saved.Place))
	v.resumed(saved.Reconnected)
}

// SecretRemoved confirms a removal.
func (v *View) SecretRemoved(name string) { v.line(plain, "Removed %s.", name) }

func placeName(place secret.Place) string {
	if place == secret.File {
		return "a file that only you can read, not encrypted"
	}
	return "the OS keyring"
}

func (v *View) resumed(connections int) {
	if connections > 0 {
		v.line(plain, "Reconnecting %s.", count(connections, "running connection"))
	}
}
