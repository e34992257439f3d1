package policy

import (
	"cmp"
	"errors"
	"slices"

	"github.com/loadout/loadout/catalog/registry"
	"github.com/loadout/loadout/reconcile/target"
	"github.com/loadout/loadout/spec"
)

// Guard holds a run's items to the policies in force. It is safe for concurrent use.
type Guard struct {
	Policies Policies
	// followed is the verdict on the repository that is followed, which all its items share.
	followed *Violation
	// host and registries tell where a registry: source is looked up.
	host       spec.Host
	registries spec.Registries
}

// NewGuard reads every policy in force. manifest is empty where the run has not decoded it, as in
// a rollback, which answers to today's policy and not to that of its generation.
func NewGuard(in *target.Inputs, manifest *spec.Manifest) (*Guard, error) {
	g := &Guard{host: in.Target.Host, registries: manifest.Registries}
	outer, err := around(in)
	own := manifest.Policies
	if err == nil && len(manifest.Files) == 0 {
		own, err = inManifest(in.Target, in.Files)
	}
	if in.Target.Scope == spec.FollowedScope {
		g.followed = outer.Location(in.Target.URL)
	}
	g.Policies = slices.Concat(outer, own)
	return g, err
}

// Refusal gives the violation for which an item, or the team's version of it, was refused. Otherwise it is nil.
func Refusal(item *spec.Item) *Violation {
	for ; item != nil; item = item.Team {
		if v, ok := errors.AsType[*Violation](item.Failure); ok {
			return v
		}
	}
	return nil
}

// asError keeps a nil *Violation from becoming an error that is not nil.
func asError(v *Violation) error {
	if v == nil {
		return nil
	}
	return v
}

// Source, Server and Content implement resolve.Guard.
func (g *Guard) Source(item *spec.Item, s spec.Source) error {
	address := registry.Address(g.host, g.registries.For(item.Personal), s)
	return asError(cmp.Or(g.followed, g.Policies.Source(item, s), g.Policies.Registry(address)))
}

func (g *Guard) Server(item *spec.Item, server spec.Server) error {
	return asError(g.Policies.Server(item, server))
}

func (g *Guard) Content(item *spec.Item) error { return asError(g.Policies.Content(item)) }

// JudgeRecalled blocks the items of a generation that today's policies refuse.
func (g *Guard) JudgeRecalled(items []*spec.Item) {
	for _, item := range items {
		for version := item; item.Enabled && version != nil; version = version.Team {
			if !version.Enabled {
				continue
			}
			if err := asError(cmp.Or(g.followed, g.Policies.Resolved(version))); err != nil {
				item.Failure = err
			}
		}
	}
	byAddress := spec.ByAddress(items)
	for _, item := range items {
		for _, address := range item.Packages {
			if item.Live() && Refusal(byAddress[address]) != nil {
				item.Failure, item.Former = spec.BlockedPackage(address), true
			}
		}
	}
}
