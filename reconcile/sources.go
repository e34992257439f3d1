package reconcile

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/source"
	"github.com/loadout/loadout/drivers/worktree"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/spec"
)

// checkLink refuses one of the manifest's own files that is a link to what a teammate
// would not have, unless the link is this person's too. real is where it leads.
func (r *Reconciler) checkLink(files *disk.Tracker, name, real string) error {
	link, boundary := filepath.Join(r.Dir, name), r.boundary(files)
	if boundary == "" || real == link {
		return nil
	}
	checkout := &source.Checkout{Files: files, Host: r.Host, Root: boundary}
	err := checkout.Admit(real)
	ignored := errors.Is(err, source.ErrIgnored)
	if ignored && (name == spec.LocalFile || errors.Is(checkout.Admit(link), source.ErrIgnored)) {
		return nil
	}
	// A pull can bring the link, and also stop git from ignoring what it leads to.
	if root := files.Repository(r.Dir); err == nil && root != "" && r.From == "" {
		if tree := worktree.Open(files, r.Host, root); tree.Tracks(link) && !tree.Tracks(real) {
			err = errors.New("git does not track that file")
		}
	}
	if err != nil {
		return fmt.Errorf("%s is a link to another file, and %s; replace it with a copy", name, err.Error())
	}
	return nil
}

// concealed reports whether the plan must leave out an item's content.
func (u *run) concealed(address spec.Address) bool {
	item := u.items[address]
	return item != nil && (item.Concealed || item.Team != nil && item.Team.Concealed)
}

// conceal takes out of the finished plan what it says of content that is not tracked in
// the project and that this machine has not approved. Names and places stay.
func (u *run) conceal() {
	refused := map[string]bool{}
	for _, res := range u.resources {
		if res.Want != nil && res.Want.Failure != "" {
			refused[res.Want.Failure] = true
		}
	}
	for i := range u.plan.Changes {
		c := &u.plan.Changes[i]
		if !u.concealed(c.Address) {
			continue
		}
		c.Command, c.Runs, c.Fields, c.Files, c.Diff = "", nil, nil, nil, ""
		if c.Action == plan.Create || c.Action == plan.Update || refused[c.Reason] {
			c.Reason = fmt.Sprintf(
				"its content is not tracked in the project, and hidden until you apply it; read it with loadout show %s%s",
				c.Address, u.Flag())
		}
		// The source of a member is a line of its package.
		item := u.items[c.Address]
		if outer := slices.IndexFunc(item.Packages, u.concealed); outer >= 0 && c.Source != "" {
			pkg := u.items[item.Packages[outer]]
			c.Source = pkg.Origin()
			if at := slices.Index(u.plan.Unsigned, item.Source.Location); at >= 0 {
				u.plan.Unsigned[at] = pkg.Source.Location
			}
		}
	}
	slices.Sort(u.plan.Unsigned)
	u.plan.Unsigned = slices.Compact(u.plan.Unsigned)
	// The next plan has the warnings that this one leaves out.
	for address, item := range u.items {
		u.unsettled = u.unsettled || item.Enabled && u.concealed(address)
	}
}

// denied gives the permissions that the source of a slot's text denies to group and others.
func (u *run) denied(res *resource) fs.FileMode {
	if item := u.items[res.Address]; item != nil && res.Want != nil {
		return item.Denied
	}
	return res.deniedBefore
}

// exposes reports whether a whole file lets someone read what its source does not.
func (u *run) exposes(res *resource) bool {
	denied := u.denied(res)
	if !spec.Exposes(0, denied) {
		return false
	}
	info, err := u.files.Lstat(res.path)
	return err == nil && spec.Exposes(spec.DeniedBy(info.Mode()), denied)
}
