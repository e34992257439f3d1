package layout

import (
	"errors"
	"io/fs"
	"path"

	"github.com/loadout/loadout/drivers/source"
	"github.com/loadout/loadout/spec"
)

// Manifest reads the manifest of a package in loadout's own layout, or gives nil where dir has none.
// The names of its files start with the package's address.
func Manifest(snapshot *source.Snapshot, dir string, address spec.Address) ([]spec.Document, error) {
	names := []string{spec.ManifestFile}
	fragments, _ := snapshot.List(path.Join(dir, spec.ManifestDir)) // Most packages have none.
	for _, entry := range fragments {
		if spec.IsFragment(entry.Name) {
			names = append(names, spec.ManifestDir+"/"+entry.Name)
		}
	}
	var documents []spec.Document
	size := 0
	for _, name := range names {
		data, err := snapshot.ReadFile(path.Join(dir, name), int64(spec.MaxManifest-size))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		size += len(data)
		documents = append(documents, spec.Document{Name: string(address) + "/" + name, Data: data})
	}
	return documents, nil
}
