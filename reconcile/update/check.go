package update

import (
	"context"
	"slices"
	"sync"

	"github.com/loadout/loadout/catalog/versions"
	"github.com/loadout/loadout/drivers/worktree"
	"github.com/loadout/loadout/reconcile"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/reconcile/target"
	"github.com/loadout/loadout/spec"
)

// Check is one scheduled check: it asks every source, and takes what the
// updates block allows. It brings found up to date as far as it gets. consent says
// that the user lets this manifest change the apps unattended.
func Check(ctx context.Context, t *target.Target, found *state.Updates, consent bool) error {
	u, resolver, err := open(t, versions.Bounds{})
	if err != nil {
		return err
	}
	defer u.Close()
	pins := slices.DeleteFunc(resolver.Pins(), func(f *versions.Finding) bool { return f.Unpinned })
	resolver.Latest(ctx, pins, versions.Bounds{})
	if ctx.Err() != nil {
		return ctx.Err()
	}
	found.Newer, found.RolledBack = nil, u.stillPinned(found.RolledBack)
	block, objection, takes := u.Loaded.Manifest.Updates, u.objections(consent), false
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
	return updating(ctx, t, found, func(a *autoUpdate) error { return a.take(ctx, consent) })
}

func (u updater) lockOf(personal bool) spec.Lock {
	if personal {
		return u.Loaded.LocalLock.Pins
	}
	return u.Loaded.Lock.Pins
}

func (u updater) updateOf(f *versions.Finding, reason string) state.Update {
	return state.Update{
		Address: f.Address, From: f.Current, To: f.Latest, Reason: reason,
		Personal: f.Personal, Revision: u.lockOf(f.Personal)[f.Address].Pin.Revision(),
	}
}

// stillPinned drops the findings whose pin has moved or gone since.
func (u updater) stillPinned(updates []state.Update) []state.Update {
	return slices.DeleteFunc(append([]state.Update{}, updates...), func(update state.Update) bool {
		locked, ok := u.lockOf(update.Personal)[update.Address]
		return !ok || locked.Pin.Revision() != update.Revision
	})
}

// objections gives a function that says why a pin is never moved automatically, or gives "".
func (u updater) objections(consent bool) func(*versions.Finding) string {
	ownsLock := sync.OnceValue(u.ownsLock)
	return func(f *versions.Finding) string {
		switch {
		case u.Inputs.Target.Scope == spec.FollowedScope:
			return "the lock belongs to the repository that you follow"
		case !f.Personal && !ownsLock():
			return "the lock is shared through git"
		case !consent && !u.Loaded.Manifest.Updates.Personal:
			return "auto needs your consent: set it in " + spec.LocalFile + ", or see loadout trust"
		}
		return ""
	}
}

// ownsLock reports whether the main lock is this person's alone. One that git
// does not ignore may be committed at any moment.
func (u updater) ownsLock() bool {
	t, path := u.Inputs.Target, u.Inputs.Real(spec.LockFile)
	root := u.Inputs.Files.Repository(t.Dir)
	if t.AtUserLevel() || root == "" {
		return t.Scope != spec.FollowedScope
	}
	tree := worktree.Open(u.Inputs.Files, t.Host, root)
	return spec.Inside(root, path) && tree.Ignores(path, false) && !tree.Tracks(path)
}

// Findings is what the scheduled checks found, less what has been dealt with since. It is nil where none are scheduled.
func Findings(opened *reconcile.Opened) (*state.Updates, error) {
	if opened.Loaded.Manifest.Updates.Every == 0 {
		return nil, nil
	}
	schedule, err := opened.Inputs.Store.Schedule()
	found := &schedule.Updates
	for _, list := range []*[]state.Update{&found.Newer, &found.Failed, &found.RolledBack} {
		*list = updater{opened}.stillPinned(*list)
	}
	found.Updated = append([]state.Update{}, found.Updated...)
	return found, err
}
