package reconcile

import (
	"maps"
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

// neighbourhood is what other manifests on this machine have applied, as far
// as it bears on this one: for a project those at user level, and for one at
// user level every project.
type neighbourhood struct {
	offs  map[spec.Address][]foreignOff
	all   []neighbour
	items map[spec.Address]*spec.Item
}

type neighbour struct {
	*state.Definitions
	// flag is what a command line needs to reach a manifest at user level.
	flag string
}

type foreignOff struct {
	state.Off
	// manifest is the folder of the manifest that says so.
	manifest string
}

func (u *run) neighbours() *neighbourhood {
	if u.around != nil {
		return u.around
	}
	u.around = &neighbourhood{offs: map[spec.Address][]foreignOff{}}
	for _, store := range u.otherStores() {
		// Damaged state is reported to whoever works on that manifest.
		definitions, err := store.Definitions(u.files)
		if err != nil || definitions.Dir == "" || !u.exists(definitions.Dir) {
			continue
		}
		following, _ := store.Following(u.files)
		u.around.all = append(u.around.all, neighbour{definitions, (&Reconciler{User: true, From: following.URL}).Flag()})
		for _, o := range definitions.Off {
			if u.User || disk.Inside(u.Dir, o.Dir) || disk.Inside(o.Dir, u.Dir) {
				u.around.offs[o.Target] = append(u.around.offs[o.Target], foreignOff{o, definitions.Dir})
			}
		}
	}
	return u.around
}

func (u *run) otherStores() []state.Store {
	if u.User {
		return slices.DeleteFunc(state.All(u.Host, u.files), func(s state.Store) bool { return s.ID == u.Store().ID })
	}
	return slices.SortedFunc(maps.Keys(u.userLevel()), func(a, b state.Store) int { return strings.Compare(a.ID, b.ID) })
}

// userItems is what the manifests at user level have applied, as a project sees it.
func (u *run) userItems() map[spec.Address]*spec.Item {
	around := u.neighbours()
	if around.items == nil && !u.User {
		around.items = map[spec.Address]*spec.Item{}
		for _, store := range u.otherStores() {
			inventory, _ := store.Inventory(u.files) // Damaged state is reported with its own manifest.
			maps.Copy(around.items, byAddress(inventory.Items))
		}
	}
	return around.items
}

// warnOfClashes names the servers that a project and the user manifest both
// have, in the apps that blend the two entries instead of picking one.
func (u *run) warnOfClashes() {
	for _, other := range u.neighbours().all {
		for name := range other.Servers {
			item := u.items[spec.KindServer.Address(name)]
			if !live(item) || item.Server == nil || item.Server.Digest() == other.Servers[name].Digest() {
				continue
			}
			if slices.Contains(item.Apps, "codex") || slices.Contains(item.Apps, "opencode") {
				u.warn("%s is also applied from %s. The project's wins, but Codex and opencode merge the two field by field; rename the user-level one",
					item.Address, u.Host.Short(other.Dir))
			}
		}
	}
}
