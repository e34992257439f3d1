package resolve

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"strings"

	"github.com/loadout/loadout/catalog"
	"github.com/loadout/loadout/drivers/source"
	"github.com/loadout/loadout/spec"
)

// content is a file or folder in a snapshot.
type content struct {
	*source.Snapshot
	path string
	// published marks content from git, npm or a registry, which has the larger limits.
	published bool
	// onDisk is the real folder of the snapshot's root, where it has one.
	onDisk string
}

// open finds a task's content, and completes its pin.
func (r *Resolver) open(ctx context.Context, t *task) (c content, err error) {
	pin := &t.item.Pin
	c.path = t.from.Path
	switch t.from.Scheme() {
	case spec.Catalog:
		return openCatalog(t)
	case spec.Download:
		request := source.ArchiveRequest{URL: t.from.Location, SHA256: cmp.Or(t.from.SHA256, pin.Archive), MaxMB: t.MaxMB}
		c.Snapshot, pin.Archive, err = r.openArchive(ctx, t, request)
		c.published = t.Source.Scheme() != spec.Download
		return c, naming(t.from, err)
	case spec.Git:
		url, ok := source.GitURL(t.from.Location)
		if !ok {
			return c, fmt.Errorf("%s is not a git URL; write github:OWNER/REPO, or a URL that git clone takes", t.from.Location)
		}
		var revision source.Revision
		c.Snapshot, revision, err = r.Store.Git(ctx, source.GitRequest{URL: url, Ref: t.from.Ref, Version: t.from.Version, Commit: pin.Commit})
		c.published, t.opened = true, err == nil
		if err == nil && pin.Commit == "" {
			pin.Commit, pin.Tag = revision.Commit, revision.Tag
		}
		return c, err
	case spec.Packaged:
		if t.from.Package().Registry == spec.NPM {
			return r.openNPM(ctx, t)
		}
	case spec.Local:
		if t.in != nil {
			return r.openMember(t)
		}
		return r.openLocal(ctx, t)
	}
	return c, fmt.Errorf("%s holds no files; a %s comes from a path, an archive, git, npm or the catalog", t.from, t.Address.Kind())
}

// isFolder reports whether items of a kind are folders, and not single files.
func isFolder(kind spec.Kind) bool { return kind == spec.KindSkill || kind == spec.KindPackage }

// naming puts the source in front of an error about it.
func naming(s spec.Source, err error) error {
	if err == nil || strings.HasPrefix(err.Error(), s.Location) {
		return err
	}
	return fmt.Errorf("%s: %w", s, err)
}

func openCatalog(t *task) (content, error) {
	kind, name, pin := t.Address.Kind(), t.from.Name(), &t.item.Pin
	if pin.Release == "" {
		entry, err := catalog.Find(kind, name)
		if err != nil {
			return content{}, err
		}
		pin.Release = catalog.Revision(entry)
	}
	revision := catalog.Path(kind, name, pin.Release)
	if _, err := fs.Stat(catalog.Files, revision); err != nil {
		return content{}, fmt.Errorf("the lock pins revision %s of %s, which this loadout is too old to have; upgrade loadout", pin.Release, t.from)
	}
	return content{Snapshot: source.FS(catalog.Files), path: revision}, nil
}

// pinContent records the digest of a remote item's content, or holds the
// content to the digest that the lock has.
func pinContent(item *spec.Item, digest spec.Digest) error {
	switch {
	case item.Pin.Location == "":
	case item.Pin.Digest == "":
		item.Pin.Digest = digest
	case item.Pin.Digest != digest:
		return fmt.Errorf("the content of %s at %s is not what %s pins; restore the lock from git, or run loadout update %s",
			item.Source, item.Pin.Revision(), spec.LockFile, item.Address)
	}
	return nil
}
