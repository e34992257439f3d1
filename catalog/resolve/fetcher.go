package resolve

import (
	"context"
	"fmt"
	"strings"

	"github.com/loadout/loadout/catalog/versions"
	"github.com/loadout/loadout/drivers/source"
	"github.com/loadout/loadout/spec"
)

// fetcher is all that differs between the schemes of sources.
type fetcher interface {
	// pin makes the item's pin name the declared source. It runs for items of every kind.
	pin(context.Context, *task) error
	// open returns the files at the item's pin. Where the pin has no revision yet, it fills one in.
	open(context.Context, *task) (content, error)
	// latest completes a finding with what the source has now.
	latest(context.Context, *versions.Finding, versions.Bounds) error
}

// fetcher is the package's table of schemes.
func (r *Resolver) fetcher(s spec.Source) fetcher {
	base := emptyFetcher{r}
	switch s.Scheme() {
	case spec.Inline:
		return base
	case spec.Local:
		return localFetcher{base}
	case spec.Catalog:
		return catalogFetcher{base}
	case spec.Git:
		return gitFetcher{base}
	case spec.Download:
		return archiveFetcher{base}
	case spec.Packaged:
		return packageFetcher{base}
	case spec.Registered:
		return registryFetcher{base}
	default:
		// A newer loadout may have written the lock.
		return base
	}
}

// emptyFetcher is a source with no pin, no files and no versions. The other fetchers embed it for what they lack.
type emptyFetcher struct{ r *Resolver }

func (emptyFetcher) pin(context.Context, *task) error { return nil }

func (emptyFetcher) open(_ context.Context, t *task) (content, error) {
	return content{}, fmt.Errorf(
		"%s holds no files; a %s comes from a path, an archive, git, npm or the catalog", t.from, t.Address.Kind())
}

func (emptyFetcher) latest(_ context.Context, f *versions.Finding, _ versions.Bounds) error {
	return fmt.Errorf("this loadout cannot check %s; upgrade loadout", f.Pin.Location)
}

// content is a file or folder in a snapshot.
type content struct {
	*source.Snapshot
	path string
	// published marks content from git, npm or a registry, which has the larger limits.
	published bool
	// onDisk is the real folder of the snapshot's root, where it has one.
	onDisk string
}

func (r *Resolver) open(ctx context.Context, t *task) (content, error) {
	return r.fetcher(t.from).open(ctx, t)
}

// startPin begins a new pin where the lock has none for the declared source. Frozen refuses that,
// except in a followed repository when the pin can be made without the network.
func (r *Resolver) startPin(t *task, needsNetwork bool) error {
	pin := &t.item.Pin
	if pin.Source == t.Source {
		return nil
	}
	if r.Frozen && (needsNetwork || !r.Followed) {
		return r.errNoPin(t.Source)
	}
	pin.Source, pin.Digest = t.Source, ""
	return nil
}

func (r *Resolver) errNoPin(s spec.Source) error {
	if r.Followed {
		return fmt.Errorf(
			"the repository's %s has no pin for %s; in a clone of it, run loadout update and push the lock", spec.LockFile, s)
	}
	return fmt.Errorf(
		"%s has no pin for %s, and --frozen makes none; run apply without --frozen and commit the lock", spec.LockFile, s)
}

// pinContent records the digest of a remote item's content, or checks it against the digest that the lock has.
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

// withSource puts the source in front of an error about it.
func withSource(s spec.Source, err error) error {
	if err == nil || strings.HasPrefix(err.Error(), s.Location) {
		return err
	}
	return fmt.Errorf("%s: %w", s, err)
}
