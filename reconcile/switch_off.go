package reconcile

import (
	"fmt"
	"maps"
	"slices"

	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/spec"
)

// switchOff uses an app's own switch, once.
func (r *rendering) switchOff(renderer *app.Renderer, a *spec.App, s app.Switching) bool {
	key := switchKey{s.Target, s.Site.Dir}
	if slices.Contains(r.switched[key], a.Name) {
		return true
	}
	ok := renderer.SwitchOff(a, s)
	if ok {
		r.switched[key] = append(r.switched[key], a.Name)
	}
	return ok
}

// punch switches one of the manifest's own items off at a site. Where an app
// cannot, a server is put in relay, unless that is nil because its entry is not
// ours to change.
func (r *rendering) punch(renderer *app.Renderer, item *spec.Item, site app.Site, apps app.Set, relay map[string]string) {
	canRelay := item.Server != nil && relay != nil
	for _, a := range apps {
		if a.Global || item.Address.Kind() == spec.KindPackage {
			continue
		}
		local := item.Server != nil && item.Server.URL == ""
		switched := r.switchOff(renderer, a, app.Switching{Target: item.Address, Site: site, OverCommand: local || canRelay, AsSkill: item.OnDemand})
		switch {
		case canRelay && !switched:
			relay[a.Name] = a.Name + " has no switch that can turn it off in one folder"
		case canRelay && !local && app.MergesEntries(a):
			relay[a.Name] = onlyCommands(a)
		case !switched:
			r.staysOn(renderer, item.Address, a.Name, site)
		}
	}
}

func onlyCommands(a *spec.App) string { return a.Name + " can safely switch off only a command" }

func (r *rendering) staysOn(renderer *app.Renderer, target spec.Address, appName string, site app.Site) {
	r.stillOn[target] = append(r.stillOn[target], fmt.Sprintf(
		"it stays on in %s for %s, which has no switch that can turn it off there", r.Host.Short(site.Dir), appName))
	renderer.Notice(target, "stays on in %s for %s, which has no switch that can turn it off there", r.Host.Short(site.Dir), appName)
}

// heedProjects relays a user's server wherever a project wants it off and could
// not see to that alone.
func (r *rendering) heedProjects(item *spec.Item, apps app.Set, relay map[string]string) {
	for _, o := range r.neighbours().offs[item.Address] {
		for _, a := range apps {
			switch {
			case a.Global:
			case !slices.Contains(o.Switched, a.Name):
				relay[a.Name] = "it is off in " + r.Host.Short(o.Dir) + ", where " + a.Name + " has no switch for it"
			case item.Server.URL != "" && app.MergesEntries(a):
				relay[a.Name] = onlyCommands(a)
			}
		}
	}
}

// switchOffOthers carries out the offs of what this manifest does not declare:
// items of another manifest, and hand-written files. It is called for the
// team's renderer, which does what can be shared, and then for the personal one.
func (r *rendering) switchOffOthers(renderer *app.Renderer) {
	for _, target := range slices.Sorted(maps.Keys(r.offs)) {
		file, isFile := target.File()
		if item := r.items[target]; item != nil && (renderer == r.mine || item.Shared() != nil) {
			continue
		}
		for _, o := range r.offs[target] {
			// A file's switch holds its absolute path.
			if renderer == r.team && (r.User || o.Personal || isFile) {
				continue
			}
			for _, a := range renderer.Apps {
				if a.Global || !isPlaced(target) || isFile && !app.ReadsProse(a, file) {
					continue
				}
				s := app.Switching{Target: target, Site: o.site}
				if renderer == r.mine {
					s.Site, s.OverCommand = personal(o.site), app.MergesEntries(a) && r.startsCommand(a, target)
					// Only this machine knows that the rule is installed as a skill.
					if s.AsSkill = r.userItems()[target] != nil && r.userItems()[target].OnDemand; s.AsSkill {
						r.switched[switchKey{target, o.site.Dir}] = nil
					}
				}
				if !r.switchOff(renderer, a, s) && renderer == r.mine && target.Kind() != spec.KindServer {
					r.staysOn(renderer, target, a.Name, o.site)
				}
			}
			if renderer == r.mine {
				r.checkTarget(o)
			}
		}
	}
}

// startsCommand reports whether an app's user-level entry for a server is a command.
func (r *rendering) startsCommand(a *spec.App, address spec.Address) bool {
	return address.Kind() == spec.KindServer && slices.ContainsFunc(a.User.Servers, func(file spec.ServerFile) bool {
		r.consults(file.Path)
		if r.userFiles[file.Path] == nil {
			r.userFiles[file.Path] = readShared(r.files, r.Host.Path(file.Path), file.Path, app.FormatOf(file.Path, file.Format))
		}
		return r.userFiles[file.Path].find(spec.Slot{Form: spec.Entry, Key: slices.Concat(file.Key, []string{address.Name(), file.Dialect.Command})}).Exists
	})
}

// checkTarget warns of an off that names nothing, and of a user's server that
// only the user manifest can finish switching off.
func (r *rendering) checkTarget(o off) {
	if file, isFile := o.Target.File(); isFile {
		if !r.exists(o.site.Prefix + file) {
			r.warn("%s: off names %s, which does not exist", spec.Line(o.At), file)
		}
		return
	}
	// An extension can be unwanted without being declared.
	if r.User || o.Target.Kind() == spec.KindEditorExtension {
		return
	}
	if r.items[o.Target] == nil && r.userItems()[o.Target] == nil {
		r.warn("%s: off names %s, which neither this manifest nor your user manifest has.%s", spec.Line(o.At), o.Target, r.suggest(o.Target))
	}
	for _, user := range r.neighbours().all {
		left := slices.DeleteFunc(r.apps().Only(user.Direct[o.Target.Name()]), func(a *spec.App) bool {
			return a.Global || slices.Contains(r.switched[switchKey{o.Target, o.site.Dir}], a.Name)
		})
		if len(left) > 0 && o.Target.Kind() == spec.KindServer {
			r.warn("%s stays on here in %s until you also run loadout apply%s, which then serves it through loadout run", o.Target, spec.Join(left.Names(), ", "), user.flag)
		}
	}
}

// maxSuggestions bounds the work, since each compares a name with every known one.
const maxSuggestions = 20

func (r *rendering) suggest(unknown spec.Address) string {
	if _, ok := r.suggested[unknown]; !ok && len(r.suggested) < maxSuggestions {
		known := slices.AppendSeq(slices.Collect(maps.Keys(r.items)), maps.Keys(r.userItems()))
		slices.Sort(known)
		r.suggested[unknown] = spec.Suggest(string(unknown), known)
	}
	return r.suggested[unknown]
}
