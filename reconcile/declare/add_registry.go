package declare

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/loadout/loadout/catalog/registry"
	"github.com/loadout/loadout/spec"
)

// readListed offers a registry's entry. It fetches none of its files.
func (o *Offer) readListed(ctx context.Context, from spec.Source) error {
	registries, err := registriesOf(o.target)
	if err != nil {
		return err
	}
	address := registry.Address(o.target.Host, registries, from)
	if v := cmp.Or(o.policies.Listed(from), o.policies.Registry(address)); v != nil {
		return v
	}
	entry, err := registry.NewFinder(o.target.Host, o.target.Offline, o.target.Progress).Find(ctx, registries, "", from)
	if err != nil {
		return err
	}
	index, _ := registries.IndexOf(from)
	o.Candidates = []Candidate{{
		Address: entry.Kind.Address(entry.Label), Summary: entry.Listing.Summary, Source: from,
		listed: entry.Server, personal: index.Personal,
	}}
	switch {
	case entry.Server == nil:
		o.note("Version %s comes from %s.", entry.Version, entry.Source)
	case entry.Server.URL != "":
		o.note("Version %s runs remotely, at %s", entry.Version, entry.Server.Summary())
	default:
		o.note("Version %s runs locally: %s", entry.Version, entry.Server.Summary())
	}
	if warning := entry.Warning(); warning != "" {
		o.note("Warning: %s.", warning)
	}
	o.Notes = append(o.Notes, entry.Notes...)
	if entry.Listing.Hint != "" {
		o.note("%s", entry.Listing.Hint)
	}
	return nil
}

// references keeps the attributes that hold a variable or a secret, so that the
// block shows what the server is given, and the user can change it.
func references(s spec.Server) (kept spec.Server) {
	refers := func(value spec.Value) bool {
		return slices.ContainsFunc(value.Parts(), func(part spec.Part) bool {
			return part.Reference == spec.Env || part.Reference == spec.Secret
		})
	}
	kept.Env, kept.Headers = maps.Clone(s.Env), maps.Clone(s.Headers)
	for _, values := range []map[string]spec.Value{kept.Env, kept.Headers} {
		maps.DeleteFunc(values, func(_ string, value spec.Value) bool { return !refers(value) })
	}
	if slices.ContainsFunc(s.Args, refers) {
		kept.Args = s.Args
	}
	if slices.ContainsFunc(s.Package.RunnerArgs, refers) {
		kept.Package.RunnerArgs = s.Package.RunnerArgs
	}
	if refers(s.URL) {
		kept.URL = s.URL
	}
	return kept
}
