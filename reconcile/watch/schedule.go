package watch

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile"
	"github.com/loadout/loadout/reconcile/state"
)

// firstRecheck is the wait after one failed check. It doubles up to half of every.
const firstRecheck = 5 * time.Minute

// Schedule runs the checks that a manifest's updates block asks for. Its times are
// stored, and are those of the wall clock, so they hold through sleep and restarts.
type Schedule struct {
	// Yes consents to automatic updates, whether or not the manifest's origin is trusted.
	Yes bool
	// Check is (*reconcile.Reconciler).CheckUpdates.
	Check func(r *reconcile.Reconciler, ctx context.Context, found *state.Updates, consent bool) error
	Log   *slog.Logger
}

// Run makes one check if any is due, however many were missed, and gives the time
// of the next. That is zero where there is none. A failed check is a result, and no error.
func (s Schedule) Run(ctx context.Context, r *reconcile.Reconciler) (next time.Time, err error) {
	manifest, invalid := r.Manifest(new(disk.Tracker))
	if invalid != nil || manifest.Updates.Every == 0 {
		return time.Time{}, nil //nolint:nilerr // The pass reports a broken manifest.
	}
	stored, err := r.Store().Schedule()
	if err != nil {
		return time.Time{}, err
	}
	// A last check in the future means that the clock has been set back.
	if now := time.Now(); stored.Block == manifest.Updates && now.Before(stored.Next) && !now.Before(stored.Checked) {
		return stored.Next, nil
	}
	trusted, _ := r.Trusted(new(disk.Tracker)) // The pass reports a damaged record.
	found, refused := &stored.Updates, stored.RolledBack
	found.Updated, found.Failed, found.Error = nil, nil, ""
	if err := s.Check(r, ctx, found, s.Yes || trusted); ctx.Err() != nil {
		return time.Time{}, ctx.Err()
	} else if err != nil {
		found.Error = err.Error()
	}
	wait := manifest.Updates.Every
	if found.Error == "" && len(found.Failed) == 0 {
		found.Failures = 0
	} else {
		wait = min(wait/2, firstRecheck<<min(found.Failures, 20))
		found.Failures++
	}
	// A tenth either way keeps a team's machines from asking together.
	wait += rand.N(wait/5) - wait/10
	stored.Block, found.Checked = manifest.Updates, time.Now().UTC().Truncate(time.Second)
	found.Next = found.Checked.Add(wait).Truncate(time.Second)
	if err := r.Store().SaveSchedule(stored); err != nil {
		return found.Next, err
	}
	s.report(found, refused)
	return found.Next, nil
}

func (s Schedule) report(found *state.Updates, refusedBefore []state.Update) {
	for _, u := range found.Updated {
		s.Log.Info("updated", "address", u.Address, "from", u.From, "to", u.To)
	}
	for _, u := range found.RolledBack {
		if !slices.Contains(refusedBefore, u) {
			s.Log.Warn("update rolled back", "address", u.Address, "to", u.To, "reason", u.Reason)
		}
	}
	for _, u := range found.Failed {
		s.Log.Warn("update failed", "address", u.Address, "reason", u.Reason)
	}
	if found.Error != "" {
		s.Log.Warn("update check failed", "error", found.Error, "next", found.Next)
	} else {
		s.Log.Info("checked for updates", "newer", len(found.Newer), "next", found.Next)
	}
}
