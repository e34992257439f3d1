package declare

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/loadout/loadout/catalog/registry"
	"github.com/loadout/loadout/catalog/search"
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/fetch"
	"github.com/loadout/loadout/reconcile/policy"
	"github.com/loadout/loadout/reconcile/target"
	"github.com/loadout/loadout/spec"
)

// Search is search.Run over the registries of a manifest, which need not exist,
// and those of the user manifest. A manifest with faults is one more failure.
func Search(ctx context.Context, r *target.Target, q search.Query) (search.Results, error) {
	var failures []search.Failure
	policies, unread := policy.InForce(r)
	// mayAsk names a registry that is left out.
	mayAsk := func(name, address string) bool {
		err := unread
		if v := policies.Registry(address); v != nil {
			err = v
		}
		if err != nil {
			failures = append(failures, search.Failure{From: name, Error: err.Error()})
		}
		return err == nil
	}
	declared := func(in *target.Target) spec.Registries {
		registries, err := registriesOf(in)
		if err != nil {
			failures = append(failures, search.Failure{From: "the registries of " + r.Host.Short(in.Dir), Error: err.Error()})
		}
		for _, index := range registries.Indexes {
			listed := search.Index{Index: index}
			if in.AtUserLevel() {
				listed.Flag = "--user"
			} else if index.Personal {
				listed.Flag = "--local"
			}
			if !slices.ContainsFunc(q.Indexes, func(other search.Index) bool { return other.URL == index.URL }) && mayAsk(index.Name, index.URL) {
				q.Indexes = append(q.Indexes, listed)
			}
		}
		return registries
	}
	usual := registry.OfficialURL(r.Host, declared(r))
	if user, err := target.User(r.Host); err == nil && !r.AtUserLevel() {
		declared(user)
	}
	if q.OfficialURL == "" {
		q.OfficialURL = usual
	}
	q.Official = q.Official && mayAsk(search.FromOfficial, q.OfficialURL)
	found, err := search.Run(ctx, registry.NewFinder(r.Host, r.Offline, r.Progress), q)
	if found.Failures = append(failures, found.Failures...); q.OfficialURL != usual {
		found.Notes = append(found.Notes, fmt.Sprintf("To add from this MCP Registry, first set registry_url = %q in the manifest.", fetch.Redact(q.OfficialURL)))
	}
	return found, err
}

func registriesOf(r *target.Target) (spec.Registries, error) {
	manifest, err := r.Manifest(new(disk.Tracker))
	if errors.Is(err, target.ErrNoManifest) {
		return spec.Registries{}, nil
	} else if err != nil {
		return spec.Registries{}, err
	}
	return manifest.Registries, nil
}
