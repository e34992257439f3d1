package resolve

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/loadout/loadout/catalog/registry"
	"github.com/loadout/loadout/spec"
)

// finder is shared by all items, so that an index is fetched once.
func (r *Resolver) finder() *registry.Finder {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.entries == nil {
		r.entries = registry.NewFinder(r.Store.Host, r.Store.Offline, r.Store.Progress)
	}
	return r.entries
}

// fromRegistry resolves a registry: source. It asks the registry only where the pin does not say what it named.
func (r *Resolver) fromRegistry(ctx context.Context, t *task) ([]*spec.Item, error) {
	pin, isServer := &t.item.Pin, t.Address.Kind() == spec.KindServer
	var warning string
	if isServer && pin.Definition == nil || !isServer && pin.From.Location == "" {
		if r.Frozen {
			return nil, r.errNoPin(t.Source)
		}
		entry, err := r.finder().Find(ctx, r.Manifest.Registries.For(t.item.Personal), t.Address.Kind(), t.Source)
		if err != nil {
			return nil, err
		}
		*pin, warning = spec.Pin{Source: t.Source, Listed: entry.Version, Definition: entry.Server, From: entry.Source}, entry.Warning()
	}
	if !isServer {
		if registry.CheckSource(pin.From) != nil {
			return nil, fmt.Errorf("%s pins a source that no registry may name; restore the lock from git", spec.LockFile)
		}
		t.from = pin.From
		t.from.Path = cmp.Or(t.Source.Path, t.from.Path)
		if err := r.ask(t, func(g Guard) error { return g.Source(t.item, t.from) }); err != nil {
			return nil, err
		}
	}
	members, err := r.read(ctx, t)
	if warning != "" && !slices.Contains(t.item.Warnings, warning) {
		t.item.Warnings = append(slices.Clip(t.item.Warnings), warning)
	}
	return members, err
}

// latestInRegistry is the version that a registry: source would be pinned to now, as Pin.Listed has it.
func (r *Resolver) latestInRegistry(ctx context.Context, f *Finding, declared spec.Source) (version string, err error) {
	entry, err := r.finder().Find(ctx, r.Manifest.Registries.For(f.Personal), f.Address.Kind(), declared)
	return entry.Version, err
}
