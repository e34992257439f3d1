package resolve

import (
	"fmt"
	"strings"

	"github.com/loadout/loadout/spec"
)

// approval names a source apart from its revision, so that an update of an approved one is shown.
type approval struct{ location, path string }

// conceals reports whether a task's content must stay out of the plan. A file:// URL
// in someone else's manifest or package can name any repository on this machine.
func (r *Resolver) conceals(t *task) bool {
	switch {
	case t.in != nil && t.in.item.Concealed:
		return true
	case !strings.HasPrefix(strings.ToLower(t.Source.Location), "file:"):
		return false
	case t.in == nil && r.boundary(t) == "":
		return false
	}
	return !r.approvals()[approval{t.Source.Location, t.Source.Path}]
}

// approvals gives the sources that this machine has installed something from. A
// package counts through its members, since it is recorded even while they all wait.
func (r *Resolver) approvals() map[approval]bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.approved != nil {
		return r.approved
	}
	r.approved = map[approval]bool{}
	for _, item := range r.Applied {
		for ; item != nil; item = item.Team {
			if !item.Enabled || item.Failure != "" || item.Address.Kind() == spec.KindPackage {
				continue
			}
			r.approved[approval{item.Source.Location, item.Source.Path}] = true
			// A member with a source of its own does not carry that of its package.
			for _, address := range item.Packages {
				if pkg := r.Applied[address]; pkg != nil && item.Inherited == "" {
					r.approved[approval{pkg.Source.Location, pkg.Source.Path}] = true
				}
			}
		}
	}
	return r.approved
}

// fail blocks an item. The cause of a fault in concealed content may quote that content.
func (t *task) fail(err error) {
	t.item.Failure = err.Error()
	if t.item.Concealed && (t.opened || t.in != nil && t.in.item.Concealed) {
		t.item.Cause = t.item.Failure
		t.item.Failure = fmt.Sprintf(
			"its content cannot be used, and is from outside the project; loadout show %s says why", t.Address)
	}
}

// fault records a fault in a task's block. Where the block is itself concealed
// content, the fault is returned instead, and so blocks only the item.
func (r *Resolver) fault(t *task, add func(*spec.Problems)) error {
	if t.in != nil && t.in.item.Concealed {
		var own spec.Problems
		add(&own)
		return own.Err()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	add(&r.problems)
	return nil
}
