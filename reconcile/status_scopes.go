package reconcile

import (
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/spec"
)

// Scope is one decision on where an item is on.
type Scope struct {
	On bool `json:"on"`
	// Where is a folder, or "all workspaces".
	Where string `json:"where"`
	// Line is the place in a manifest that decided it.
	Line string `json:"line"`
	dir  string
}

// OffIn reports whether an off list covers the item in a folder.
func (s *ItemStatus) OffIn(dir string) bool {
	return slices.ContainsFunc(s.Scopes, func(scope Scope) bool { return scope.dir != "" && disk.Inside(scope.dir, dir) })
}

// explain lists the decisions about an item, widest first.
func (u *run) explain(item *spec.Item, s *scopes) []Scope {
	// A member goes with the block that brought its package in.
	d := u.manifest.Find(item.Outermost())
	if d == nil {
		return nil
	}
	where := func(site app.Site) string {
		if site.Dir == "" {
			return "all workspaces"
		}
		return u.Host.Short(site.Dir)
	}
	line := func(at hcl.Range) string {
		if u.User {
			return u.Host.Short(filepath.Join(u.Dir, spec.Line(at)))
		}
		return spec.Line(at)
	}
	if !d.Enabled {
		return []Scope{{false, where(s.sites[""]), line(d.Where("enabled")), ""}}
	}
	var list []Scope
	r := s.reachOf(&spec.Item{Address: item.Address, Enabled: true, Workspaces: d.Workspaces}, false)
	for _, site := range r.on {
		list = append(list, Scope{true, where(site), line(d.Where("workspaces")), ""})
	}
	for _, o := range slices.Concat(r.closed, r.holes) {
		list = append(list, Scope{false, where(o.site), line(o.At), o.site.Dir})
	}
	for _, o := range u.neighbours().offs[item.Address] {
		list = append(list, Scope{false, u.Host.Short(o.Dir), u.Host.Short(filepath.Join(o.manifest, o.Line)), ""})
	}
	return list
}
