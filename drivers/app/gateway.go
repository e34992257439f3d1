package app

import (
	"slices"

	"github.com/loadout/loadout/spec"
)

// Gateway renders the one entry that serves all of a manifest's gateway
// servers at a site, for every app that any of them is for.
func (r *Renderer) Gateway(site Site, servers []*spec.Item) (unreached []string) {
	// The entry stands for one server with the needs of them all.
	all := spec.Server{Mode: spec.Gateway}
	var apps []string
	for _, item := range servers {
		for part := range item.Server.References() {
			all.Args = append(all.Args, part.Value())
		}
		all.URL = max(all.URL, item.Server.URL)
		all.CallTimeout = max(all.CallTimeout, item.Server.CallTimeout)
		apps = append(apps, item.Apps...)
	}
	apps = r.Apps.Only(apps).Names()
	narrowed := slices.ContainsFunc(servers, func(item *spec.Item) bool { return len(r.Apps.Only(item.Apps)) < len(apps) })
	item := &spec.Item{Address: spec.GatewayAddress(r.Arguments), Apps: apps, Server: &all}
	return r.Add(ItemAtSite{Item: item, Site: site, For: apps, NamesApps: narrowed, Owner: GatewayOwner})
}
