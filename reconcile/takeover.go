package reconcile

import (
	"fmt"
	"slices"

	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

// takeovers sorts the imported entries into those that this run replaces, and
// those that wait because their token has nowhere else to come from yet. One
// whose block or app has left the manifest is the user's again.
func (u *run) takeovers() (now, waiting []state.Import) {
	var replaced []state.Import
	// An item's entries in one file wait together, since that file gets nothing new for it.
	held := map[[2]string]bool{}
	for _, imported := range u.imports {
		item := u.items[imported.Address]
		if item == nil || !slices.ContainsFunc(imported.Apps, func(name string) bool { return slices.Contains(item.Apps, name) }) {
			// A rollback leaves the manifest alone, which may still have the block.
			if u.Rollback != 0 {
				waiting = append(waiting, imported)
			}
			continue
		}
		if lacking := u.lacking(item, imported); lacking != "" {
			waiting, held[[2]string{string(item.Address), imported.Slot.Path}] = append(waiting, imported), true
			holds := ""
			if slices.ContainsFunc(imported.Needs, func(need state.Need) bool { return need.Check != "" }) {
				holds = ", token included,"
			}
			u.warn("%s: its entry in %s stays as it is%s until %s", item.Address, imported.Slot.Path, holds, lacking)
		} else {
			replaced = append(replaced, imported)
		}
	}
	for _, imported := range replaced {
		if held[[2]string{string(imported.Address), imported.Slot.Path}] {
			waiting = append(waiting, imported)
			continue
		}
		now = append(now, imported)
	}
	return now, waiting
}

// lacking says what has to happen before an imported token can go, or "". The
// block may have been edited, so any of its references may supply the value.
func (u *run) lacking(item *spec.Item, imported state.Import) string {
	var sources []state.Need
	unknowable := false
	if item.Server == nil {
		sources = imported.Needs
	} else if len(imported.Needs) > 0 {
		for part := range item.Server.References() {
			if part.Reference == spec.Env || part.Reference == spec.Secret {
				sources = append(sources, state.Need{Name: part.Args[0], Secret: part.Reference == spec.Secret})
			}
			unknowable = unknowable || part.Reference == spec.CommandOutput
		}
	}
	values := make([]string, len(sources))
	for i, source := range sources {
		if source.Secret {
			u.unsettled = true
			values[i], _ = u.Secrets().Get(source.Name) // One that cannot be read is not set.
		} else if values[i] = u.Host.Getenv(source.Name); values[i] == "" {
			u.variables[source.Name] = true
		} else {
			// A token is no part of what is remembered, and --force changes what follows from it.
			u.unsettled = true
		}
	}
	for _, need := range imported.Needs {
		// A desktop app passes no variable on, whatever this shell has.
		if desktop := u.apps().Only(imported.Apps)[0]; desktop.Global && !u.Force && slices.ContainsFunc(sources, func(source state.Need) bool {
			return source.Name == need.Name && !source.Secret
		}) {
			return fmt.Sprintf("the block says secret(%q) in place of env(%[1]q), since %s passes no variables on; run %[3]s",
				need.Name, desktop.Name, u.Secrets().Command("set", need.Name))
		}
		if need.Check != "" && slices.ContainsFunc(values, func(value string) bool { return imported.Meets(need, value) }) {
			continue
		}
		i := slices.IndexFunc(sources, func(source state.Need) bool { return source.Name == need.Name })
		if i < 0 && need.Check != "" {
			i = slices.Index(values, "")
		}
		switch {
		case i >= 0 && values[i] == "" && sources[i].Secret:
			return u.Secrets().Command("set", sources[i].Name) + " has been run; then run apply again"
		case i >= 0 && values[i] == "":
			return sources[i].Name + " is set; then run apply again"
		case need.Check == "" || u.Force || i < 0 && unknowable:
		case i >= 0:
			return need.Name + " holds the same token, and it has another value; correct it, or switch to that value with apply --force"
		default:
			return "the block supplies the token that it holds; or drop that token with apply --force"
		}
	}
	return ""
}

// inherit hands each imported entry that gets another name to its successor in
// the same table, which keeps the fields that loadout does not manage.
func (u *run) inherit() {
	if len(u.next.taken) == 0 {
		return
	}
	table := func(res *resource) string {
		return string(res.Address) + spec.Slot{Form: spec.Entry, Path: res.path, Key: res.Slot.Key[:len(res.Slot.Key)-1]}.String()
	}
	leaving := map[string]*plan.Resource{}
	for _, res := range u.resources {
		if res.Slot.Form == spec.Entry && res.Want == nil && res.Found.Exists {
			leaving[table(res)] = &res.Resource
		}
	}
	for _, res := range u.resources {
		if res.Slot.Form == spec.Entry && res.Want != nil {
			res.Predecessor = leaving[table(res)]
		}
	}
}
