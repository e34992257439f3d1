package place

import (
	"maps"
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/spec"
)

// recommendation is what one folder says of an editor extension: that it is wanted, or unwanted.
type recommendation struct {
	site   app.Site
	wanted bool
}

// recommendExtensions places the editor extensions in both layers. They differ from
// other items in that being off is something to write too.
func (p *placer) recommendExtensions() {
	addresses := slices.AppendSeq(slices.Collect(maps.Keys(p.items)), maps.Keys(p.areas.offs))
	addresses = slices.DeleteFunc(addresses, func(a spec.Address) bool { return a.Kind() != spec.KindEditorExtension })
	slices.Sort(addresses)
	addresses = slices.Compact(addresses)
	if p.target.AtUserLevel() {
		for _, address := range addresses {
			p.personal.Notice(address,
				"not installable from the user manifest, since editors take recommendations only from a project")
		}
		return
	}
	first, team := len(p.team.Outputs), map[spec.Address]span{}
	for _, address := range addresses {
		from := len(p.team.Outputs)
		recommendations, editors := p.recommendations(teamLayer, address)
		for _, r := range recommendations {
			p.team.Recommend(address, r.site, r.wanted, editors)
		}
		team[address] = span{from, len(p.team.Outputs)}
	}
	p.privacy.reserve(p.team.Outputs[first:])
	for _, address := range addresses {
		p.recommendPersonally(address, team[address])
	}
}

// recommendPersonally lays this person's view of an extension over the team's outputs for it.
func (p *placer) recommendPersonally(address spec.Address, team span) {
	personal, editors := p.recommendations(personalLayer, address)
	if editors == nil && p.items[address].Live() {
		p.personal.Notice(address, "not recommended anywhere, since none of its apps is one of %s",
			strings.Join(p.apps.Editors().Names(), ", "))
	}
	for i := team.from; i < team.to; i++ {
		output := p.team.Outputs[i]
		if same := slices.Index(personal, recommendation{output.Site, !output.Switch}); same >= 0 {
			personal = slices.Delete(personal, same, same+1)
		} else if p.privacy.unshared(output.Slot) {
			p.withheld[i] = true
		}
	}
	for _, r := range personal {
		if !p.personal.Recommend(address, r.site.AsPersonal(), r.wanted, editors) {
			p.personal.Notice(address, "your own choice is not written in %s, where git shares the editor's list",
				p.target.Host.Short(r.site.Dir))
		}
	}
}

// recommendations lists what a layer has to say of an extension, and to which editors.
// The extension has no item where only an off line names it.
func (p *placer) recommendations(l layer, address spec.Address) (list []recommendation, editors []string) {
	item := l.in(p.items[address])
	apps, enabled := p.renderer(l).Apps.Editors(), &spec.Item{Address: address, Enabled: true}
	if item != nil {
		apps, enabled.Workspaces = apps.Only(item.Apps), item.Workspaces
	}
	// What a disabled package held is withdrawn, and no more.
	if len(apps) == 0 || item != nil && item.Former {
		return nil, nil
	}
	reach := p.areas.reach(enabled, l)
	for _, site := range reach.on {
		if item != nil {
			list = append(list, recommendation{site, item.Enabled})
		}
	}
	for _, line := range slices.Concat(reach.closed, reach.holes) {
		if unwanted := (recommendation{line.site, false}); !slices.Contains(list, unwanted) {
			list = append(list, unwanted)
		}
	}
	return list, apps.Names()
}
