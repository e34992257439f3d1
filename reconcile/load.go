package reconcile

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/worktree"
	"github.com/loadout/loadout/spec"
)

// boundary is the folder that the manifest's own files and local sources stay
// in. The user manifest has none.
func (r *Reconciler) boundary(files *disk.Tracker) string {
	if r.User {
		return r.Tree
	}
	return cmp.Or(files.Repository(r.Dir), r.Dir)
}

// document reads one of the manifest's own files. Its Data is nil where it is missing.
func (r *Reconciler) document(files *disk.Tracker, name string, limit int64) (spec.Document, error) {
	path, err := files.Real(filepath.Join(r.Dir, name))
	// A syntax error would print lines of whatever the link leads to.
	if boundary := r.boundary(files); err == nil && boundary != "" && !disk.Inside(boundary, path) {
		return spec.Document{}, fmt.Errorf("%s is a link that leads outside the repository; replace it with a copy", name)
	}
	if err == nil {
		if err := r.checkLink(files, name, path); err != nil {
			return spec.Document{}, err
		}
	}
	data, _, err := files.ReadAtRest(filepath.Join(r.Dir, name), limit)
	if err != nil && !disk.IsMissing(err) {
		return spec.Document{}, fmt.Errorf("%s: %s", name, cause(err))
	}
	return spec.Document{Name: name, Data: data}, nil
}

// manifestNames lists the shared files that the manifest in dir may have, the main one first.
func manifestNames(files *disk.Tracker, dir string) ([]string, error) {
	names := []string{spec.ManifestFile}
	entries, err := files.ReadDir(filepath.Join(dir, spec.ManifestDir))
	if err != nil && !disk.IsMissing(err) {
		return nil, err
	}
	for _, entry := range entries {
		if name := entry.Name(); spec.IsFragment(name) {
			names = append(names, spec.ManifestDir+"/"+name)
		}
	}
	return names, nil
}

// Documents reads the manifest's files, the main one first.
func (r *Reconciler) Documents(files *disk.Tracker) ([]spec.Document, error) {
	names, err := manifestNames(files, r.Dir)
	if err != nil {
		return nil, err
	}
	if !r.User {
		names = append(names, spec.LocalFile)
	}
	var documents []spec.Document
	size := 0
	for _, name := range names {
		document, err := r.document(files, name, spec.MaxManifest)
		if err != nil {
			return nil, err
		}
		if size += len(document.Data); size > spec.MaxManifest {
			return nil, fmt.Errorf("%s: with it the manifest is larger than the limit of %d MB", name, spec.MaxManifest>>20)
		}
		if document.Data != nil {
			documents = append(documents, document)
		}
	}
	// An absent manifest is not an empty one, which would remove everything.
	if documents == nil || documents[0].Name == spec.LocalFile {
		if isThere(r.Store().InventoryPath()) {
			return nil, fmt.Errorf("%w in %s; restore it, or run loadout destroy%s to remove what it installed", ErrNoManifest, r.Dir, r.Flag())
		}
		return nil, fmt.Errorf("%w in %s; run loadout init%s to start one", ErrNoManifest, r.Dir, r.Flag())
	}
	if last := documents[len(documents)-1]; last.Name == spec.LocalFile {
		// It may write outside the project, so it must not come from other people.
		if root := files.Repository(r.Dir); root != "" {
			if tree := worktree.Open(files, r.Host, root); tree.Tracks(filepath.Join(r.Dir, last.Name)) {
				tracked := fmt.Errorf("%s is one person's, but git tracks it; read it, then run git rm --cached %[1]s", last.Name)
				return nil, cmp.Or(tree.Err(), tracked)
			}
		}
		size -= len(last.Data)
	}
	// An editor that is saving, or a full disk, leaves an empty file.
	if size == 0 {
		return nil, fmt.Errorf("%s is empty; restore it, or run loadout destroy to remove what it installed", documents[0].Name)
	}
	return documents, nil
}

// Manifest reads and checks the manifest.
func (r *Reconciler) Manifest(files *disk.Tracker) (*spec.Manifest, error) {
	documents, err := r.Documents(files)
	if err != nil {
		return nil, err
	}
	return spec.Decode(r.Role(), documents, app.Builtin.Names())
}

// Role is how the manifest's files are decoded.
func (r *Reconciler) Role() spec.Role {
	if r.User {
		return spec.User
	}
	return spec.Project
}

// Flag is what a command line needs to reach this manifest.
func (r *Reconciler) Flag() string {
	return strings.Join(append([]string{""}, r.arguments()...), " ")
}

func (r *Reconciler) arguments() []string {
	switch {
	case r.From != "":
		return []string{"--from", r.From}
	case r.User:
		return []string{"--user"}
	}
	return nil
}
