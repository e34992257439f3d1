package reconcile

import (
	"cmp"
	"slices"

	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/spec"
)

// folders maps each workspace's name, and "" for the whole manifest, to its
// site. A workspace that this machine lacks is not in it.
func (u *run) folders() map[string]app.Site {
	sites := map[string]app.Site{"": app.UserLevel}
	if !u.User {
		sites[""] = u.site("", u.Dir)
	}
	for name, w := range u.manifest.Workspaces {
		u.consults(w.Path)
		dir := u.realPath(w.Path)
		switch kind, err := u.files.Kind(dir); {
		case u.User && (err != nil || !kind.IsDir()):
			u.warn("workspace %s is skipped, since %s is not a folder on this machine", name, w.Path)
		case u.User:
			sites[name] = u.site(u.Host.Short(dir)+"/", dir)
		case w.Path == ".":
			sites[name] = sites[""]
		default:
			if sites[name] = u.site(w.Path+"/", dir); err != nil {
				u.warn("workspace %s names %s, which does not exist; check its path at %s", name, w.Path, spec.Line(w.At))
			}
		}
	}
	return sites
}

// followWorkspaces has a user's records follow the workspaces that have been moved.
func (u *run) followWorkspaces() {
	var dirs []string
	for _, w := range u.manifest.Workspaces {
		dirs = append(dirs, u.realPath(w.Path))
	}
	u.inventory.FollowWorkspaces(u.Host, u.journal, dirs)
}

// workspaceMarks notes how to recognise each folder that a user's records lie in.
func (u *run) workspaceMarks(records []plan.Record) map[string]string {
	marks := map[string]string{}
	for _, record := range records {
		// Git's list lies in .git, which a linked work tree shares with others.
		if dir := record.Within; u.User && dir != "" && marks[dir] == "" && !isExclusion(record.Slot) {
			if mark := cmp.Or(disk.Mark(dir), u.inventory.Marks[dir]); mark != "" {
				marks[dir] = mark
			}
		}
	}
	return marks
}

func (u *run) site(prefix, dir string) app.Site {
	root := u.files.Repository(dir)
	return app.Site{Prefix: prefix, Dir: dir, Top: root == "" || root == dir, Personal: u.User}
}

// covers reports whether all of inner lies in outer.
func covers(outer, inner app.Site) bool {
	return outer.Dir == "" || inner.Dir != "" && disk.Inside(outer.Dir, inner.Dir)
}

// off is one line of an off list, with its site.
type off struct {
	spec.Off
	site app.Site
}

// reach is where an item is on.
type reach struct {
	on []app.Site
	// holes are the places inside on where it is off.
	holes []off
	// closed are the lines that switch off a whole site.
	closed []off
}

// reachOf works out an item's reach. With teamOnly, the local manifest has no say.
func (s *scopes) reachOf(item *spec.Item, teamOnly bool) (r reach) {
	if !live(item) {
		return r
	}
	offs := slices.DeleteFunc(slices.Clone(s.offs[item.Address]), func(o off) bool { return teamOnly && o.Personal })
	names := item.Workspaces
	if names == nil {
		names = []string{""}
	}
	for _, name := range names {
		site, ok := s.sites[name]
		if i := slices.IndexFunc(offs, func(o off) bool { return covers(o.site, site) }); ok && i >= 0 {
			r.closed = append(r.closed, offs[i])
		} else if ok && !slices.Contains(r.on, site) {
			r.on = append(r.on, site)
		}
	}
	for _, o := range offs {
		if slices.ContainsFunc(r.on, func(site app.Site) bool { return covers(site, o.site) }) {
			r.holes = append(r.holes, o)
		}
	}
	return r
}

// scopes is the manifest's workspaces and off lists, placed on this machine.
type scopes struct {
	sites map[string]app.Site
	offs  map[spec.Address][]off
}

func (u *run) newScopes() *scopes {
	s := &scopes{sites: u.folders(), offs: map[spec.Address][]off{}}
	for _, line := range u.manifest.Off {
		if line.Target.Kind() == spec.KindEditorExtension {
			for address := range u.items {
				if address.Is(line.Target) {
					line.Target = address
				}
			}
		}
		if site, ok := s.sites[line.Workspace]; ok {
			s.offs[line.Target] = append(s.offs[line.Target], off{line, site})
		}
	}
	for target := range s.offs {
		if target.Kind() == spec.KindPackage {
			u.offMembers(s)
			break
		}
	}
	return s
}

// offMembers makes each off of a package one of each of its members too. Those
// of a user's package are known on this machine only, and so are personal.
func (u *run) offMembers(s *scopes) {
	add := func(member *spec.Item, mine bool) {
		for _, pkg := range member.Packages {
			for _, o := range s.offs[pkg] {
				o.Target, o.Personal = member.Address, o.Personal || mine
				s.offs[member.Address] = append(s.offs[member.Address], o)
			}
		}
	}
	for _, item := range sortedItems(u.items) {
		add(item, false)
	}
	for _, item := range sortedItems(u.userItems()) {
		if u.items[item.Address] == nil {
			add(item, true)
		}
	}
}

func personal(site app.Site) app.Site {
	site.Personal = true
	return site
}
