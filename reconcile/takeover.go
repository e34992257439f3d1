package reconcile

import (
	"slices"

	"github.com/loadout/loadout/drivers/secret"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

// takeovers sorts the imported entries into those that this run replaces, and
// those that wait because their token has nowhere else to come from yet. One
// whose block or app has left the manifest is the user's again.
func (u *run) takeovers() (now, waiting []state.Import) {
	for _, imported := range u.imports {
		item := u.items[imported.Address]
		if item == nil || !slices.ContainsFunc(imported.Apps, func(name string) bool { return slices.Contains(item.Apps, name) }) {
			continue
		}
		if lacking := u.lacking(item, imported); lacking != "" {
			waiting = append(waiting, imported)
			u.warn("%s: its entry in %s keeps its literal token until %s; then run apply again", item.Address, imported.Slot.Path, lacking)
		} else {
			now = append(now, imported)
		}
	}
	return now, waiting
}

// lacking says what has to happen before an imported token can go, or "".
func (u *run) lacking(item *spec.Item, imported state.Import) string {
	if !imported.Token {
		return ""
	}
	variables := imported.Variables
	if item.Server != nil {
		variables = item.Server.Names(spec.Env)
		for _, name := range item.Server.Names(spec.Secret) {
			if _, err := secret.Open(u.Host).Get(name); err != nil {
				u.unsettled = true
				return "loadout secret set " + name + " has been run"
			}
		}
	}
	for _, name := range variables {
		if u.Host.Getenv(name) == "" {
			u.variables[name] = true
			return name + " is set"
		}
	}
	return ""
}
