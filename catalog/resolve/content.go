package resolve

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/loadout/loadout/catalog"
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/source"
	"github.com/loadout/loadout/spec"
)

// open gives the snapshot that holds an item's content and the content's path
// in it, and completes the item's pin.
func (r *Resolver) open(ctx context.Context, d *spec.Declaration, item *spec.Item) (*source.Snapshot, string, error) {
	switch item.Source.Scheme() {
	case spec.Catalog:
		return openCatalog(item)
	case spec.Download:
		request := source.ArchiveRequest{URL: item.Source.Location, SHA256: cmp.Or(item.Source.SHA256, item.Pin.Archive), MaxMB: d.MaxMB}
		snapshot, digest, err := r.Store.Archive(ctx, request)
		item.Pin.Archive = digest
		return snapshot, item.Source.Path, naming(item.Source, err)
	case spec.Git:
		url, ok := source.GitURL(item.Source.Location)
		if !ok {
			return nil, "", fmt.Errorf("%s is not a git URL; write github:OWNER/REPO, or a URL that git clone takes", item.Source.Location)
		}
		snapshot, revision, err := r.Store.Git(ctx, source.GitRequest{URL: url, Ref: item.Source.Ref, Version: item.Source.Version, Commit: item.Pin.Commit})
		if err == nil && item.Pin.Commit == "" {
			item.Pin.Commit, item.Pin.Tag = revision.Commit, revision.Tag
		}
		return snapshot, item.Source.Path, err
	}
	path, err := r.locate(item)
	if err != nil {
		return nil, "", err
	}
	kind, err := r.Files.Kind(path)
	switch wantFolder := item.Address.Kind() == spec.KindSkill; {
	case disk.IsMissing(err):
		return nil, "", fmt.Errorf("%s does not exist; create it, or correct the source at %s", item.Source, item.Declared)
	case err != nil:
		return nil, "", err
	case item.Source.IsArchive() && !kind.IsDir():
		snapshot, _, err := r.Store.Archive(ctx, source.ArchiveRequest{Path: path, SHA256: item.Source.SHA256, MaxMB: d.MaxMB, Files: r.Files})
		return snapshot, item.Source.Path, naming(item.Source, err)
	case wantFolder && !kind.IsDir():
		return nil, "", fmt.Errorf("%s is a file; a skill's source is the folder that holds its SKILL.md", item.Source)
	case wantFolder:
		return source.Folder(r.Files, path), "", nil
	case kind.IsDir():
		return nil, "", fmt.Errorf("%s is a folder; a %s's source is one Markdown file", item.Source, item.Address.Kind())
	}
	return source.Folder(r.Files, filepath.Dir(path)), filepath.Base(path), nil
}

// naming puts the source in front of an error about it.
func naming(s spec.Source, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", s, err)
}

func openCatalog(item *spec.Item) (*source.Snapshot, string, error) {
	kind, name := item.Address.Kind(), item.Source.Name()
	if item.Pin.Release == "" {
		entry, err := catalog.Find(kind, name)
		if err != nil {
			return nil, "", err
		}
		item.Pin.Release = catalog.Revision(entry)
	}
	path := catalog.Path(kind, name, item.Pin.Release)
	if _, err := fs.Stat(catalog.Files, path); err != nil {
		return nil, "", fmt.Errorf("the lock pins revision %s of %s, which this loadout is too old to have; upgrade loadout", item.Pin.Release, item.Source)
	}
	return source.FS(catalog.Files), path, nil
}

// locate gives the real path of a local source.
func (r *Resolver) locate(item *spec.Item) (string, error) {
	s, boundary := item.Source, r.Boundary
	if item.Personal {
		boundary = r.LocalBoundary
	}
	path := r.Store.Host.Path(strings.ReplaceAll(s.Location, `\`, "/"))
	if !filepath.IsAbs(path) && !os.IsPathSeparator(path[0]) {
		path = filepath.Join(r.Dir, path)
	}
	if !s.IsArchive() {
		path = filepath.Join(path, s.Path)
	}
	path, err := r.Files.Real(path)
	if err == nil && boundary != "" && !disk.Inside(boundary, path) {
		return "", fmt.Errorf("%s leads outside the repository, where a project manifest may not read; copy it in", s)
	}
	return path, err
}

// pinContent records the digest of a remote item's content, or holds the
// content to the digest that the lock has.
func pinContent(item *spec.Item, digest spec.Digest) error {
	switch {
	case item.Pin.Location == "":
	case item.Pin.Digest == "":
		item.Pin.Digest = digest
	case item.Pin.Digest != digest:
		return fmt.Errorf("the content of %s at %s is not what %s pins; restore the lock from git, or delete this item's block in it",
			item.Source, item.Pin.Revision(), spec.LockFile)
	}
	return nil
}
