package declare

import (
	"slices"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/target"
	"github.com/loadout/loadout/spec"
)

// Format lays the manifest's files out in the canonical style, and names those
// that differed from it. With check it writes nothing.
func Format(t *target.Target, check bool) ([]string, error) {
	documents, err := t.Documents(new(disk.Tracker))
	if err != nil {
		return nil, err
	}
	formatted := slices.Clone(documents)
	for i, document := range documents {
		formatted[i].Data, err = spec.Format(document)
		if err != nil {
			return nil, err
		}
	}
	names := []string{}
	for _, document := range changes(documents, formatted) {
		if !check {
			if err := disk.Rewrite(t.Absolute(document.Name), document.Data); err != nil {
				return names, err
			}
		}
		names = append(names, document.Name)
	}
	return names, nil
}
