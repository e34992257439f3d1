package reconcile

import (
	"fmt"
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
	kinds, served, done := distinctNeeds(servers), r.servedByTeam(), map[app.Site]bool{}
	for _, site := range sites {
		if done[site] {
			continue
		}
		done[site] = true
		need := kinds
		if renderer == r.mine {
			need, site = unserved(kinds, served[site]), personal(site)
		}
		if len(need) > 0 {
			r.noticeUnreached(renderer, address, site, renderer.Gateway(site, need))
		}
	}
}

// distinctNeeds keeps one of each set of servers that ask the same of the gateway's entry.
func distinctNeeds(servers []*spec.Item) []*spec.Item {
	seen := map[string]bool{}
	return slices.DeleteFunc(servers, func(item *spec.Item) bool {
		key := fmt.Sprint(item.Apps, slices.Collect(item.Server.References()), item.Server.URL != "", item.Server.CallTimeout)
		again := seen[key]
		seen[key] = true
		return again
	})
}

// servedByTeam names, for each site, the apps that the team's entry reaches.
func (r *rendering) servedByTeam() map[app.Site][]string {
	served, address := map[app.Site][]string{}, spec.GatewayAddress(nil)
	for _, output := range r.team.Outputs {
		if output.Address == address {
			readers, _ := r.mine.Apps.Readers(output.Address, output.Slot)
			served[output.Site] = append(served[output.Site], readers...)
		}
	}
	return served
}

// unserved narrows servers to the apps that are not served yet.
func unserved(servers []*spec.Item, served []string) []*spec.Item {
	var need []*spec.Item
	for _, item := range servers {
		rest := *item
		if rest.Apps = slices.DeleteFunc(slices.Clone(item.Apps), func(name string) bool { return slices.Contains(served, name) }); len(rest.Apps) > 0 {
			need = append(need, &rest)
		}
	}
	return need
}
