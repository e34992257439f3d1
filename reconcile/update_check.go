package reconcile

import (
	"context"
	"slices"
	"sync"

	"github.com/loadout/loadout/catalog/versions"
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/worktree"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

// CheckUpdates is one scheduled check: it asks every source, and takes what the
// updates block allows. It brings found up to date as far as it gets. consent says
// that the user lets this manifest change the apps unattended.
func (r *Reconciler) CheckUpdates(ctx context.Context, found *state.Updates, consent bool) error {
	u := r.emptyRun(Options{}, new(disk.Tracker))
	defer u.close()
	resolver, err := u.loadPins(versions.Bounds{})
	if err != nil {
		return err
	}
	pins := slices.DeleteFunc(resolver.Pins(), func(f *versions.Finding) bool { return f.Unpinned })
	if resolver.Latest(ctx, pins, versions.Bounds{}); ctx.Err() != nil {
		return ctx.Err()
	}
	found.Newer, found.RolledBack = nil, u.stillPinned(found.RolledBack)
	block, objection, takes := u.manifest.Updates, u.objections(consent), false
	for _, f := range pins {
		switch {
		case f.Failed:
			found.Failed = append(found.Failed, u.updateOf(f, f.Reason))
		case f.State != versions.Newer:
		case block.Auto == spec.AutoNone:
			found.Newer = append(found.Newer, u.updateOf(f, ""))
		default:
			found.Newer, takes = append(found.Newer, u.updateOf(f, objection(f))), takes || objection(f) == ""
		}
	}
	if !takes {
		return nil
	}
	return r.updating(ctx, found, func(a *autoUpdate) error { return a.take(ctx, consent) })
}

func (u *run) lockOf(personal bool) spec.Lock {
	if personal {
		return u.localLock.pins
	}
	return u.lock.pins
}

func (u *run) updateOf(f *versions.Finding, reason string) state.Update {
	return state.Update{
		Address: f.Address, From: f.Current, To: f.Latest, Reason: reason,
		Personal: f.Personal, Revision: u.lockOf(f.Personal)[f.Address].Pin.Revision(),
	}
}

// stillPinned drops the findings whose pin has moved or gone since.
func (u *run) stillPinned(updates []state.Update) []state.Update {
	return slices.DeleteFunc(append([]state.Update{}, updates...), func(update state.Update) bool {
		locked, ok := u.lockOf(update.Personal)[update.Address]
		return !ok || locked.Pin.Revision() != update.Revision
	})
}

// objections gives a function that says why a pin is never moved automatically, or gives "".
func (u *run) objections(consent bool) func(*versions.Finding) string {
	ownsLock := sync.OnceValue(u.ownsLock)
	return func(f *versions.Finding) string {
		switch {
		case u.From != "":
			return "the lock belongs to the repository that you follow"
		case !f.Personal && !ownsLock():
			return "the lock is shared through git"
		case !consent && !u.manifest.Updates.Personal:
			return "auto needs your consent: set it in " + spec.LocalFile + ", or see loadout trust"
		}
		return ""
	}
}

// ownsLock reports whether the main lock is this person's alone. One that git
// does not ignore may be committed at any moment.
func (u *run) ownsLock() bool {
	root := u.files.Repository(u.Dir)
	if u.User || root == "" {
		return u.From == ""
	}
	tree, path := worktree.Open(u.files, u.Host, root), u.realPath(spec.LockFile)
	return disk.Inside(root, path) && tree.Ignores(path, false) && !tree.Tracks(path)
}

// updateStatus is what the scheduled checks found, less what has been dealt with since.
func (u *run) updateStatus() (*state.Updates, error) {
	if u.manifest.Updates.Every == 0 {
		return nil, nil
	}
	schedule, err := u.Store().Schedule()
	found := &schedule.Updates
	found.Newer, found.Failed, found.RolledBack = u.stillPinned(found.Newer), u.stillPinned(found.Failed), u.stillPinned(found.RolledBack)
	found.Updated = append([]state.Update{}, found.Updated...)
	return found, err
}
