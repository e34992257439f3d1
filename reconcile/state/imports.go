package state

import (
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/plan"
)

const importsFile = "imports.json"

type imports struct {
	versioned
	Imports []plan.Import `json:"imports"`
}

// Imports reads the entries that are waiting to be taken over.
func (s Store) Imports(files *disk.Tracker) ([]plan.Import, error) {
	var stored imports
	_, err := s.read(files, importsFile, &stored)
	return stored.Imports, err
}

// SaveImports replaces them.
func (s Store) SaveImports(files *disk.Tracker, list []plan.Import) error {
	if len(list) == 0 {
		return s.write(files, importsFile, nil)
	}
	return s.write(files, importsFile, encode(imports{versioned{Format}, list}))
}
