package declare

import (
	"cmp"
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
func Search(ctx context.Context, t *target.Target, q search.Query) (search.Results, error) {
	var failures []search.Failure
	policies, unread := policy.InForce(t)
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
			failures = append(failures, search.Failure{From: "the registries of " + t.Host.Short(in.Dir), Error: err.Error()})
		}
		for _, index := range registries.Indexes {
			listed := search.Index{Index: index}
			if in.AtUserLevel() {
				listed.Flag = "--user"
			} else if index.Personal {
				listed.Flag = "--local"
			}
			known := slices.ContainsFunc(q.Indexes, func(other search.Index) bool { return other.URL == index.URL })
			if !known && mayAsk(index.Name, index.URL) {
				q.Indexes = append(q.Indexes, listed)
			}
		}
		return registries
	}
	usual := registry.OfficialURL(t.Host, declared(t))
	if user, err := target.User(t.Host); err == nil && !t.AtUserLevel() {
		declared(user)
	}
	q.OfficialURL = cmp.Or(q.OfficialURL, usual)
	q.Official = q.Official && mayAsk(search.FromOfficial, q.OfficialURL)
	found, err := search.Run(ctx, registry.NewFinder(t.Host, t.Offline, t.Progress), q)
	found.Failures = append(failures, found.Failures...)
	if q.OfficialURL != usual {
		found.Notes = append(found.Notes, fmt.Sprintf(
			"To add from this MCP Registry, first set registry_url = %q in the manifest.", fetch.Redact(q.OfficialURL)))
	}
	return found, err
}

func registriesOf(t *target.Target) (spec.Registries, error) {
	manifest, err := t.Manifest(new(disk.Tracker))
	if errors.Is(err, target.ErrNoManifest) {
		return spec.Registries{}, nil
	} else if err != nil {
		return spec.Registries{}, err
	}
	return manifest.Registries, nil
}
