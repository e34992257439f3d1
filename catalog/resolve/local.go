package resolve

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/source"
	"github.com/loadout/loadout/spec"
)

func (r *Resolver) openLocal(ctx context.Context, t *task) (content, error) {
	found, err := r.locate(t)
	if err != nil {
		return content{}, err
	}
	folder, err := r.folders(t, found)
	if err != nil {
		return content{}, err
	}
	kind, err := r.Files.Kind(found)
	switch wantFolder := isFolder(t.Address.Kind()); {
	case disk.IsMissing(err):
		return content{}, fmt.Errorf("%s does not exist; create it, or correct the source at %s", t.from, t.item.Declared)
	case err != nil:
		return content{}, err
	case t.from.IsArchive() && !kind.IsDir():
		request := source.ArchiveRequest{Path: found, SHA256: t.from.SHA256, MaxMB: t.MaxMB, Files: r.Files}
		snapshot, _, err := r.openArchive(ctx, t, request)
		if err == nil {
			snapshot = snapshot.Within(source.Folder(r.Files, filepath.Dir(found)).Denied(filepath.Base(found)))
		}
		return content{Snapshot: snapshot, path: t.from.Path}, naming(t.from, err)
	case t.Signers != nil:
		return content{}, fmt.Errorf(
			"%s is a folder, which has no signature; make an archive of it with loadout pack, or remove signers", t.from)
	case wantFolder && !kind.IsDir():
		return content{}, fmt.Errorf("%s is a file; a %s's source is a folder or an archive", t.from, t.Address.Kind())
	case wantFolder:
		return content{Snapshot: folder(found), onDisk: found}, nil
	case kind.IsDir():
		return content{}, fmt.Errorf("%s is a folder; a %s's source is one file", t.from, t.Address.Kind())
	}
	return content{Snapshot: folder(filepath.Dir(found)), path: filepath.Base(found)}, nil
}

// boundary is the folder that a task's source stays in. It is "" only for a source
// that the user named, as opposed to one that may have arrived with a pull.
func (r *Resolver) boundary(t *task) string {
	if t.Personal && (t.Team == nil || t.Team.Source.Location != t.Source.Location) {
		return r.LocalBoundary
	}
	return r.Boundary
}

// folders gives the way to read the folders of the source at found. That of a
// team's source shows only what a teammate would have.
func (r *Resolver) folders(t *task, found string) (func(dir string) *source.Snapshot, error) {
	whole := func(dir string) *source.Snapshot { return source.Folder(r.Files, dir) }
	if r.boundary(t) == "" {
		return whole, nil
	}
	r.mu.Lock()
	if r.checkout == nil {
		r.checkout = &source.Checkout{Files: r.Files, Host: r.Store.Host, Root: r.Boundary}
		r.index = &source.Checkout{Files: new(disk.Tracker), Host: r.Store.Host, Root: r.Boundary}
		r.appliedFiles = sync.OnceValue(r.listAppliedFiles)
	}
	r.mu.Unlock()
	err := r.checkout.Admit(found)
	if err == nil {
		t.inCheckout = found
	}
	if !errors.Is(err, source.ErrIgnored) {
		return r.checkout.Folder, naming(t.from, err)
	}
	// A manifest that git ignores has no team, and no pull has brought it.
	shared := func(name string) bool {
		return name != spec.LocalFile && !errors.Is(r.checkout.Admit(filepath.Join(r.Dir, name)), source.ErrIgnored)
	}
	if !slices.ContainsFunc(r.Manifest.Files, shared) {
		return whole, nil
	}
	return nil, fmt.Errorf("%s: %w; move the source, or declare it in %s", t.from, err, spec.LocalFile)
}

// localPath is the real path of a local source, or "". A package's folder is
// not one: it may hold the apps' own files beside its members.
func (r *Resolver) localPath(t *task) string {
	switch {
	case t.Address.Kind() == spec.KindPackage:
		return ""
	case t.in == nil:
		found, _ := r.locate(t) // Opening it reports the fault.
		return found
	case t.in.onDisk != "":
		return filepath.Join(t.in.onDisk, path.Join(t.in.path, t.Source.Location, t.Source.Path))
	}
	return ""
}

// locate gives the real path of a local source that the manifest itself names.
func (r *Resolver) locate(t *task) (string, error) {
	s, boundary := t.Source, r.boundary(t)
	found := r.Store.Host.Path(strings.ReplaceAll(s.Location, `\`, "/"))
	if !filepath.IsAbs(found) && !os.IsPathSeparator(found[0]) {
		found = filepath.Join(r.Dir, found)
	}
	if !s.IsArchive() {
		found = filepath.Join(found, s.Path)
	}
	found, err := r.Files.Real(found)
	if err == nil && boundary != "" && !disk.Inside(boundary, found) {
		return "", fmt.Errorf("%s leads outside the repository, where a project manifest may not read; copy it in", s)
	}
	return found, err
}
