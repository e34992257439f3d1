package reconcile

import (
	"maps"
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

// rendering turns items and scopes into outputs. What the team shares is
// rendered first and on its own, so that nothing personal can alter it.
type rendering struct {
	*run
	*scopes
	*privacy
	team, mine *app.Renderer
	// withheld marks, by index, the team's outputs that this person does without.
	withheld map[int]bool
	// switched names the apps whose own switch carries out an off.
	switched map[switchKey][]string
	// relaying is what `loadout run` has to know of the scopes.
	relaying state.Scopes
	// These remember the user-level files that have been read, and the spelling hints.
	userFiles map[string]*sharedFile
	suggested map[spec.Address]string
}

type switchKey struct {
	target spec.Address
	dir    string
}

// render gives every output that the manifest wants, and warns of what is left.
func (u *run) render() *rendering {
	r := &rendering{
		run: u, scopes: u.newScopes(), privacy: u.newPrivacy(), withheld: map[int]bool{}, switched: map[switchKey][]string{},
		userFiles: map[string]*sharedFile{}, suggested: map[spec.Address]string{},
		relaying: state.Scopes{Only: map[string][]string{}, Direct: map[string][]string{}, Apps: map[string][]string{}},
	}
	around := &surroundings{u, r.privacy}
	r.team = &app.Renderer{Apps: u.apps().Only(u.manifest.Apps), Host: u.Host, Disk: around}
	r.mine = &app.Renderer{Apps: u.apps().Only(slices.Concat(u.manifest.Apps, u.manifest.LocalApps)), Host: u.Host, Disk: around, User: u.User, Arguments: u.arguments()}

	items := slices.DeleteFunc(sortedItems(u.items), func(item *spec.Item) bool { return item.Failure != "" })
	shared := make(map[spec.Address][2]int, len(items))
	for _, item := range items {
		if first := len(r.team.Outputs); !u.User && item.Shared() != nil {
			r.place(r.team, item.Shared(), r.reachOf(item.Shared(), true))
			shared[item.Address] = [2]int{first, len(r.team.Outputs)}
		}
	}
	if !u.User {
		r.gateways(r.team, items)
	}
	r.switchOffOthers(r.team)
	if u.User || u.hasLocal() || len(u.manifest.Off) > 0 {
		r.reserve(r.team.Outputs)
	}
	r.recommend()
	for _, item := range items {
		where := r.reachOf(item, false)
		if u.User {
			r.place(r.mine, item, where)
		} else if u.hasLocal() && isPlaced(item.Address) {
			r.personalise(item, where, shared[item.Address])
		}
		r.settle(item, where)
	}
	if u.User || u.hasLocal() {
		r.gateways(r.mine, items)
	}
	r.switchOffOthers(r.mine)
	r.mine.Outputs = append(r.mine.Outputs, r.exclusions(r.mine.Outputs)...)
	r.recordOffs()
	r.warnOfHidden(r.team)
	u.warnOfDoubles(r.team)
	u.warnOfNotices(slices.Concat(r.team.Notices, r.mine.Notices))
	u.warnOfShadows(r.mine.Apps, r.team.Outputs, r.mine.Outputs)
	u.warnOfClashes()
	slices.Sort(u.plan.Warnings)
	return r
}

// apps is every app that the manifest can name.
func (u *run) apps() app.Set { return app.Builtin.With(u.manifest.Described) }

// isPlaced reports whether an item has entries or files of its own in the apps.
func isPlaced(address spec.Address) bool {
	return address.Kind() != spec.KindPackage && address.Kind() != spec.KindEditorExtension
}

// place renders one item for all of its reach.
func (r *rendering) place(renderer *app.Renderer, item *spec.Item, where reach) {
	if len(where.on) == 0 || !isPlaced(item.Address) || throughGateway(item) {
		return
	}
	apps, relay := renderer.Apps.Only(item.Apps), map[string]string{}
	for _, hole := range where.holes {
		r.punch(renderer, item, hole.site, apps, relay)
	}
	if r.User && item.Server != nil {
		r.heedProjects(item, apps, relay)
	}
	first := len(renderer.Outputs)
	addAll := func(names []string) (unreached []string) {
		for _, site := range where.on {
			unreached = append(unreached, r.add(renderer, app.Placement{Item: item, Site: site, For: names, Relay: relay})...)
		}
		return unreached
	}
	notices := len(renderer.Notices)
	unreached := addAll(apps.Names())
	// An app that cannot take a user's server in one of its workspaces takes it
	// at user level, where the relay knows which those are.
	hoisted := slices.DeleteFunc(apps.Only(unreached), func(a *spec.App) bool { return a.Global || a.User.Servers == nil }).Names()
	if r.User && item.Server != nil && item.Workspaces != nil && len(hoisted) > 0 {
		renderer.Outputs, renderer.Notices = renderer.Outputs[:first], renderer.Notices[:notices]
		addAll(slices.DeleteFunc(apps.Names(), func(name string) bool { return slices.Contains(hoisted, name) }))
		for _, name := range hoisted {
			relay[name] = name + " has no private place for it in the workspace"
		}
		r.add(renderer, app.Placement{Item: item, Site: app.UserLevel, For: hoisted, Relay: relay})
	}
}

func (r *rendering) add(renderer *app.Renderer, p app.Placement) (unreached []string) {
	unreached = renderer.Add(p)
	r.noticeUnreached(renderer, p.Address, p.Site, unreached)
	return unreached
}

func (r *rendering) noticeUnreached(renderer *app.Renderer, address spec.Address, site app.Site, apps []string) {
	for _, name := range apps {
		switch {
		case site.Dir == "":
			renderer.Notice(address, "not installed in %s, which has no user-level place for %s", name, address.Kind().WithArticle())
		case site.Personal:
			renderer.Notice(address, "your own version is not installed in %s, which has no place for it in %s that git does not share", name, r.Host.Short(site.Dir))
		default:
			renderer.Notice(address, "not installed in %s, which has no place for %s in a project", name, address.Kind().WithArticle())
		}
	}
}

// personalise lays one person's view of an item over the team's outputs for it.
func (r *rendering) personalise(item *spec.Item, where reach, shared [2]int) {
	served := map[app.Site][]string{}
	altered := item.Team != nil && !sameSubstance(item, item.Team)
	var direct []string
	for i := shared[0]; i < shared[1]; i++ {
		output := &r.team.Outputs[i]
		readers, _ := r.mine.Apps.Readers(item.Address, output.Slot)
		wanted := slices.Contains(where.on, output.Site) && slices.ContainsFunc(readers, func(name string) bool { return slices.Contains(item.Apps, name) })
		switch {
		case output.Switch:
		case wanted && (!altered || output.Relayed && !throughGateway(item)):
			served[output.Site] = append(served[output.Site], readers...)
			if !output.Relayed {
				direct = append(direct, readers...)
			}
		case r.unshared(output.Slot):
			r.withheld[i] = true
		case !wanted && !output.Relayed:
			r.punch(r.mine, item.Shared(), personal(output.Site), r.mine.Apps.Only(readers), nil)
		}
	}
	if throughGateway(item) {
		return
	}
	relay := map[string]string{}
	for _, hole := range where.holes {
		if !hole.Personal && item.Shared() != nil {
			continue
		}
		r.punch(r.mine, item, personal(hole.site), r.mine.Apps.Only(direct), nil)
		if item.Shared() == nil {
			r.punch(r.mine, item, personal(hole.site), r.mine.Apps.Only(item.Apps), relay)
		}
	}
	for _, site := range where.on {
		need := slices.DeleteFunc(slices.Clone(item.Apps), func(name string) bool {
			return slices.Contains(served[site], name) || !item.Personal && slices.Contains(r.manifest.Apps, name)
		})
		if len(need) > 0 {
			r.add(r.mine, app.Placement{Item: item, Site: personal(site), For: need, Relay: relay})
		}
	}
}

func sameSubstance(a, b *spec.Item) bool {
	if !live(a) || !live(b) {
		return false
	}
	if a.Server != nil {
		return a.Server.Digest() == b.Server.Digest()
	}
	return a.SameContent(b)
}

// settle notes an item's reach, and disables one that is off everywhere.
func (r *rendering) settle(item *spec.Item, where reach) {
	if live(item) && len(where.on) == 0 {
		if item.Shared() == item && len(r.reachOf(item, true).on) > 0 {
			team := *item
			item.Personal, item.Team = true, &team
		}
		item.Enabled = false
	}
	if !item.Enabled {
		// The relay in a shared entry must find the name, and that it is off.
		if item.Server = nil; item.Team != nil && item.Team.Server != nil {
			r.relaying.Only[item.Address.Name()] = []string{}
		}
		return
	}
	for _, warning := range item.Warnings {
		r.mine.Notice(item.Address, "%s", warning)
	}
	if throughGateway(item) && len(item.Apps) < len(r.mine.Apps) {
		r.relaying.Apps[item.Address.Name()] = item.Apps
	}
	if item.Server != nil && item.Workspaces != nil {
		for _, site := range where.on {
			r.relaying.Only[item.Address.Name()] = append(r.relaying.Only[item.Address.Name()], site.Dir)
		}
	}
}

// recordOffs completes what other processes need to know of the scopes.
func (r *rendering) recordOffs() {
	for _, target := range slices.Sorted(maps.Keys(r.offs)) {
		for _, o := range r.offs[target] {
			r.relaying.Off = append(r.relaying.Off, state.Off{
				Target: target, Dir: o.site.Dir, Line: spec.Line(o.At), Switched: r.switched[switchKey{target, o.site.Dir}],
			})
		}
	}
	for _, output := range r.mine.Outputs {
		if name, isServer := strings.CutPrefix(string(output.Address), "server."); isServer && output.Site == app.UserLevel && !output.Relayed && output.Apps != nil {
			r.relaying.Direct[name] = append(r.relaying.Direct[name], output.Apps...)
		}
	}
}
