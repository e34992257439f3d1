package watch

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/reconcile/target"
	"github.com/loadout/loadout/reconcile/update"
)

// firstRecheck is the wait after one failed check. It doubles up to half of the time between checks.
const firstRecheck = 5 * time.Minute

// Schedule runs the checks that a manifest's updates block asks for. Its times are
// stored, and are those of the wall clock, so they hold through sleep and restarts.
type Schedule struct {
	// Yes consents to automatic updates, whether or not the manifest's origin is trusted.
	Yes bool
	// Check is update.Check.
	Check func(ctx context.Context, t *target.Target, found *state.Updates, consent bool) error
	Log   *slog.Logger
}

// Run makes one check if any is due, however many were missed, and gives the time
// of the next. That is zero where there is none. A failed check is a result, and no
// error. An update that a killed process left unprobed comes first, due or not.
func (s Schedule) Run(ctx context.Context, t *target.Target) (next time.Time, err error) {
	manifest, invalid := t.Manifest(new(disk.Tracker))
	trials, err := t.Store().Trials()
	if invalid != nil || err != nil || manifest.Updates.Every == 0 && len(trials) == 0 {
		return time.Time{}, err // The pass reports a broken manifest.
	}
	stored, err := t.Store().Schedule()
	if err != nil {
		return time.Time{}, err
	}
	// A last check in the future means that the clock has been set back.
	now := time.Now()
	outdated := stored.Block != manifest.Updates || !now.Before(stored.Next) || now.Before(stored.Checked)
	due := manifest.Updates.Every != 0 && outdated
	if !due && len(trials) == 0 {
		return stored.Next, nil
	}
	found, refused := &stored.Updates, slices.Clone(stored.RolledBack)
	found.Updated, found.Failed = nil, nil
	if len(trials) > 0 {
		err = update.Resume(ctx, t, found)
	}
	if due && err == nil {
		trusted, _ := t.Trusted(new(disk.Tracker)) // The pass reports a damaged record.
		err = s.Check(ctx, t, found, s.Yes || trusted)
	}
	if ctx.Err() != nil {
		return time.Time{}, ctx.Err()
	}
	found.Error, stored.Block = describe(err), manifest.Updates
	if due {
		planNext(found, manifest.Updates.Every)
	} else if manifest.Updates.Every == 0 {
		found.Next = time.Time{}
	}
	if err := t.Store().SaveSchedule(stored); err != nil {
		return found.Next, err
	}
	s.report(found, refused, due)
	return found.Next, nil
}

// planNext records that a check has ended now, and when the next is due.
func planNext(found *state.Updates, every time.Duration) {
	wait := every
	if found.Error == "" && len(found.Failed) == 0 {
		found.Failures = 0
	} else {
		wait = min(every/2, firstRecheck<<min(found.Failures, 20))
		found.Failures++
	}
	// A tenth either way keeps a team's machines from asking together.
	wait += rand.N(wait/5) - wait/10
	found.Checked = time.Now().UTC().Truncate(time.Second)
	found.Next = found.Checked.Add(wait).Truncate(time.Second)
}

func (s Schedule) report(found *state.Updates, refusedBefore []state.Update, checked bool) {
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
	} else if checked {
		s.Log.Info("checked for updates", "newer", len(found.Newer), "next", found.Next)
	}
}
