package place

import (
	"fmt"
	"slices"

	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/spec"
)

// placeGateway gives a layer the gateway's entries. The personal layer gets one only for the
// apps that the team's entry leaves out. The gateway itself sees to workspaces and off lists.
func (p *placer) placeGateway(l layer, items []*spec.Item) {
	var servers []*spec.Item
	var sites []app.Site
	for _, item := range items {
		if item := l.in(item); item.ThroughGateway() {
			if on := p.areas.reach(item, l).on; len(on) > 0 {
				servers, sites = append(servers, item), append(sites, on...)
			}
		}
	}
	if p.target.AtUserLevel() && servers != nil {
		sites = []app.Site{app.UserLevel}
	}
	servers = distinctNeeds(servers)
	served, done := p.servedByTeam(), map[app.Site]bool{}
	for _, site := range sites {
		if done[site] {
			continue
		}
		done[site] = true
		need := servers
		if l == personalLayer {
			need, site = unserved(servers, served[site]), site.AsPersonal()
		}
		if len(need) > 0 {
			p.noticeUnreached(p.renderer(l), p.target.Gateway(), site, p.renderer(l).Gateway(site, need))
		}
	}
}

// distinctNeeds keeps one of each set of servers that ask the same of the gateway's entry.
func distinctNeeds(servers []*spec.Item) []*spec.Item {
	seen := map[string]bool{}
	return slices.DeleteFunc(servers, func(item *spec.Item) bool {
		server := item.Server
		key := fmt.Sprint(item.Apps, slices.Collect(server.References()), server.URL != "", server.CallTimeout)
		again := seen[key]
		seen[key] = true
		return again
	})
}

// servedByTeam names, for each site, the apps that the team's entry for the gateway reaches.
func (p *placer) servedByTeam() map[app.Site][]string {
	served := map[app.Site][]string{}
	for _, output := range p.team.Outputs {
		if output.Owner == app.GatewayOwner {
			readers, _ := p.personal.Apps.Readers(output.Address, output.Slot)
			served[output.Site] = append(served[output.Site], readers...)
		}
	}
	return served
}

// unserved narrows servers to the apps that are not served yet.
func unserved(servers []*spec.Item, served []string) (need []*spec.Item) {
	for _, item := range servers {
		rest := *item
		rest.Apps = slices.DeleteFunc(slices.Clone(item.Apps), func(name string) bool { return slices.Contains(served, name) })
		if len(rest.Apps) > 0 {
			need = append(need, &rest)
		}
	}
	return need
}
