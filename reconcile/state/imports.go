package state

import (
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/spec"
)

const importsFile = "imports.json"

// Import is an app's entry that import has read into the manifest, and that the
// next apply may therefore replace. plan.Imported makes its Record.
type Import struct {
	plan.Record
	// Needs lists the values that the entry holds and the manifest only refers
	// to. The entry stays until they resolve.
	Needs []Need `json:"needs,omitempty"`
}

// Need is a value that a variable or a secret has to supply.
type Need struct {
	Name   string `json:"name"`
	Secret bool   `json:"secret,omitempty"`
	// Check tells the entry's token from another, and is "" where any value will
	// do. It is 24 bits of a salted digest: too few to single out a value.
	Check string `json:"check,omitempty"`
}

// Need describes a token of the entry's, which a variable is to supply.
func (i Import) Need(variable, token string) Need {
	return Need{Name: variable, Check: string(spec.DigestOf([]byte(i.Slot.String() + "\x00" + token)))[:6]}
}

// Meets reports whether a value is the token that a need describes.
func (i Import) Meets(need Need, value string) bool { return i.Need("", value).Check == need.Check }

type imports struct {
	versioned
	Imports []Import `json:"imports"`
}

// Imports reads the entries that are waiting to be taken over.
func (s Store) Imports(files *disk.Tracker) ([]Import, error) {
	var stored imports
	_, err := s.read(files, importsFile, &stored)
	return stored.Imports, err
}

// SaveImports replaces them.
func (s Store) SaveImports(files *disk.Tracker, list []Import) error {
	if len(list) == 0 {
		return s.write(files, importsFile, nil)
	}
	return s.write(files, importsFile, encode(imports{versioned{Format}, list}))
}
