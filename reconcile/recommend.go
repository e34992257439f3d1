package reconcile

import (
	"maps"
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/spec"
)

// stance is what one folder says of an editor extension.
type stance struct {
	site   app.Site
	wanted bool
}

// recommend renders the editor extensions, the team's and then this person's.
// They differ from other items in that being off is something to write too.
func (r *rendering) recommend() {
	all := map[spec.Address]*spec.Item{}
	for target := range r.offs {
		if target.Kind() == spec.KindEditorExtension {
			all[target] = nil
		}
	}
	for address, item := range r.items {
		if address.Kind() == spec.KindEditorExtension {
			all[address] = item
		}
	}
	addresses := slices.Sorted(maps.Keys(all))
	if r.User {
		for _, address := range addresses {
			r.mine.Notice(address, "not installable from the user manifest, since editors take recommendations only from a project")
		}
		return
	}
	first, shared := len(r.team.Outputs), map[spec.Address][]int{}
	for _, address := range addresses {
		item := all[address]
		if item != nil {
			item = item.Shared()
		}
		stances, editors := r.stances(r.team, address, item)
		for _, s := range stances {
			shared[address] = append(shared[address], len(r.team.Outputs))
			r.team.Recommend(address, s.site, s.wanted, editors)
		}
	}
	r.reserve(r.team.Outputs[first:])
	for _, address := range addresses {
		r.recommendMine(address, all[address], shared[address])
	}
}

// recommendMine lays this person's view over the team's outputs at some
// indexes. item is nil for an extension that only an off names.
func (r *rendering) recommendMine(address spec.Address, item *spec.Item, shared []int) {
	mine, editors := r.stances(r.mine, address, item)
	if editors == nil && live(item) {
		r.mine.Notice(address, "not recommended anywhere, since none of its apps is one of %s", strings.Join(r.apps().Editors().Names(), ", "))
	}
	for _, i := range shared {
		output := r.team.Outputs[i]
		if same := slices.Index(mine, stance{output.Site, !output.Switch}); same >= 0 {
			mine = slices.Delete(mine, same, same+1)
		} else if r.unshared(output.Slot) {
			r.withheld[i] = true
		}
	}
	for _, s := range mine {
		if !r.mine.Recommend(address, personal(s.site), s.wanted, editors) {
			r.mine.Notice(address, "your own choice is not written in %s, where git shares the editor's list", r.Host.Short(s.site.Dir))
		}
	}
}

// stances lists what a renderer has to say of an extension, and to which editors.
func (r *rendering) stances(renderer *app.Renderer, address spec.Address, item *spec.Item) (list []stance, editors []string) {
	apps, probe := renderer.Apps.Editors(), &spec.Item{Address: address, Enabled: true}
	if item != nil {
		apps, probe.Workspaces = apps.Only(item.Apps), item.Workspaces
	}
	// What a disabled package held is withdrawn, and no more.
	if len(apps) == 0 || item != nil && item.Former {
		return nil, nil
	}
	where := r.reachOf(probe, renderer == r.team)
	for _, site := range where.on {
		if item != nil {
			list = append(list, stance{site, item.Enabled})
		}
	}
	for _, o := range slices.Concat(where.closed, where.holes) {
		if s := (stance{o.site, false}); !slices.Contains(list, s) {
			list = append(list, s)
		}
	}
	return list, apps.Names()
}
