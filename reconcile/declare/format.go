package declare

import (
	"bytes"
	"path/filepath"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/target"
	"github.com/loadout/loadout/spec"
)

// Format lays the manifest's files out in the canonical style, and names those
// that differed from it. With check it writes nothing.
func Format(r *target.Target, check bool) ([]string, error) {
	documents, err := r.Documents(new(disk.Tracker))
	if err != nil {
		return nil, err
	}
	var changed []spec.Document
	for _, document := range documents {
		formatted, err := spec.Format(document)
		if err != nil {
			return nil, err
		}
		if !bytes.Equal(formatted, document.Data) {
			changed = append(changed, spec.Document{Name: document.Name, Data: formatted})
		}
	}
	names := []string{}
	for _, document := range changed {
		if !check {
			if err := disk.Rewrite(filepath.Join(r.Dir, document.Name), document.Data); err != nil {
				return names, err
			}
		}
		names = append(names, document.Name)
	}
	return names, nil
}
