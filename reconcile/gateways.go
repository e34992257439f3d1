package reconcile

import (
	"slices"

	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/spec"
)

func throughGateway(item *spec.Item) bool {
	return item != nil && item.Server != nil && item.Server.Mode == spec.Gateway
}

// gateways renders the gateway's entries: the team's, and then a personal one
// for any app that those leave out. The gateway itself sees to workspaces and off lists.
func (r *rendering) gateways(renderer *app.Renderer, items []*spec.Item) {
	var servers []*spec.Item
	var sites []app.Site
	for _, item := range items {
		if renderer == r.team {
			item = item.Shared()
		}
		if !throughGateway(item) {
			continue
		}
		on := r.reachOf(item, renderer == r.team).on
		if len(on) > 0 {
			servers, sites = append(servers, item), append(sites, on...)
		}
	}
	if r.User && servers != nil {
		sites = []app.Site{app.UserLevel}
	}
	address := spec.GatewayAddress(r.arguments())
	for i, site := range sites {
		if slices.Contains(sites[:i], site) {
			continue
		}
		need := servers
		if renderer == r.mine {
			need, site = r.unserved(servers, site), personal(site)
		}
		if len(need) > 0 {
			r.noticeUnreached(renderer, address, site, renderer.Gateway(site, need))
		}
	}
}

// unserved narrows servers to the apps that the team's entry at a site does not reach.
func (r *rendering) unserved(servers []*spec.Item, site app.Site) []*spec.Item {
	var served []string
	for _, output := range r.team.Outputs {
		if output.Address == spec.GatewayAddress(nil) && output.Site == site {
			readers, _ := r.mine.Apps.Readers(output.Address, output.Slot)
			served = append(served, readers...)
		}
	}
	var need []*spec.Item
	for _, item := range servers {
		rest := *item
		if rest.Apps = slices.DeleteFunc(slices.Clone(item.Apps), func(name string) bool { return slices.Contains(served, name) }); len(rest.Apps) > 0 {
			need = append(need, &rest)
		}
	}
	return need
}
