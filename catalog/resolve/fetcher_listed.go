package resolve

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"

	"github.com/loadout/loadout/catalog"
	"github.com/loadout/loadout/catalog/registry"
	"github.com/loadout/loadout/catalog/versions"
	"github.com/loadout/loadout/drivers/source"
	"github.com/loadout/loadout/spec"
)

// catalogFetcher reads an entry of the built-in catalog.
type catalogFetcher struct{ emptyFetcher }

func (f catalogFetcher) pin(_ context.Context, t *task) error {
	pin, isServer := &t.item.Pin, t.Address.Kind() == spec.KindServer
	if pin.Source == t.Source && (!isServer || pin.Definition != nil) {
		t.definition = pin.Definition
		return nil
	}
	entry, err := catalog.Find(t.Address.Kind(), t.Source.Name())
	if err != nil {
		return cmp.Or(f.r.fault(t, func(p *spec.Problems) {
			p.Add(t.Where("source"), "Not in the catalog", "%s", capitalise(err.Error()))
		}), err)
	}
	if isServer {
		pin.Definition = cmp.Or(pin.Definition, &entry.Server)
	}
	t.definition = pin.Definition
	return f.r.startPin(t, false)
}

func (catalogFetcher) open(_ context.Context, t *task) (content, error) {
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
		return content{}, fmt.Errorf(
			"the lock pins revision %s of %s, which this loadout is too old to have; upgrade loadout", pin.Release, t.from)
	}
	return content{Snapshot: source.FS(catalog.Files), path: revision}, nil
}

func (f catalogFetcher) latest(ctx context.Context, finding *versions.Finding, bounds versions.Bounds) error {
	return versions.InCatalog(ctx, finding, f.r.releases(finding.Address, bounds))
}

// registryFetcher reads an entry of an index or of the MCP Registry. An entry holds no files. It is
// a server's definition, or else names another source, which that source's fetcher opens.
type registryFetcher struct{ emptyFetcher }

// pin asks the registry only where the lock does not say what the entry named.
func (f registryFetcher) pin(ctx context.Context, t *task) error {
	r, pin, isServer := f.r, &t.item.Pin, t.Address.Kind() == spec.KindServer
	if err := r.startPin(t, true); err != nil {
		return err
	}
	if isServer && pin.Definition == nil || !isServer && pin.From.Location == "" {
		if r.Frozen {
			return r.errNoPin(t.Source)
		}
		entry, err := r.finder.Find(ctx, r.Manifest.Registries.For(t.item.Personal), t.Address.Kind(), t.Source)
		if err != nil {
			return err
		}
		*pin = spec.Pin{Source: t.Source, Listed: entry.Version, Definition: entry.Server, From: entry.Source}
		t.warning = entry.Warning()
	}
	if isServer {
		t.definition = pin.Definition
		return nil
	}
	if registry.CheckSource(pin.From) != nil {
		return fmt.Errorf("%s pins a source that no registry may name; restore the lock from git", spec.LockFile)
	}
	t.from = pin.From
	t.from.Path = cmp.Or(t.Source.Path, t.from.Path)
	return r.ask(t, func(g Guard) error { return g.Source(t.item, t.from) })
}

func (f registryFetcher) latest(ctx context.Context, finding *versions.Finding, bounds versions.Bounds) error {
	r := f.r
	if r.Registry.Offline {
		return versions.ErrOffline
	}
	return versions.InRegistry(finding, bounds, func(s spec.Source) (registry.Entry, error) {
		return r.finder.Find(ctx, r.Manifest.Registries.For(finding.Personal), finding.Address.Kind(), s)
	})
}
