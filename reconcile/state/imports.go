package state

import (
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/plan"
)

const importsFile = "imports.json"

// Import is an app's entry that import has read into the manifest, and that the
// next apply may therefore replace. plan.Imported makes its Record.
type Import struct {
	plan.Record
	// Token says that the entry holds a literal token, which the manifest now
	// takes from Variables or from a secret. It stays until those resolve.
	Token     bool     `json:"token,omitempty"`
	Variables []string `json:"variables,omitempty"`
}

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
