package reconcile

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/plan"
)

var (
	// ErrStopped is returned, with the plan, where an item has a conflict or is blocked.
	ErrStopped = errors.New("some items have a conflict or are blocked")
	// ErrStale is returned where what was approved is no longer what apply would do.
	ErrStale = errors.New("the plan is stale: the manifest, the lock or an app's file has changed since it was made; nothing was written, so plan again")
	// ErrRolledBack is returned for an automatic apply that would undo a rollback.
	ErrRolledBack = errors.New("rolled back")
)

// Plan shows what Apply would do. It writes only to the cache.
func (r *Reconciler) Plan(ctx context.Context, options Options) (*plan.Plan, error) {
	memory := disk.Recall(r.memoryPath())
	if empty := r.shortcut(options, memory); empty != nil {
		return empty, nil
	}
	u, err := r.newRun(ctx, options, memory)
	if err != nil {
		return nil, err
	}
	defer u.close()
	if u.settled() {
		u.remember(true)
	}
	return u.plan, nil
}

// Request is one call of Apply.
type Request struct {
	Options
	// SkipBlocked applies the other items where some are stopped.
	SkipBlocked bool
	// Automatic says that no person asked for this apply, so that it leaves a rollback in place.
	Automatic bool
	// Seen, if set, is told at the end of every path that the outcome depends on, whatever the outcome.
	Seen func(disk.Memory)
	// Fingerprint, if set, is that of the only plan that may be applied.
	Fingerprint string
	// Review sees the plan before anything is written. writes says that apply
	// will go on to change something that needs consent; an error refuses it.
	Review func(p *plan.Plan, writes bool) error
}

// Result is what Apply did.
type Result struct {
	Plan *plan.Plan
	// Applied says that the plan, less its stopped items, was carried out.
	Applied bool
	// Backup is the folder that holds copies of what was overwritten, if any.
	Backup string
}

// Apply plans, asks for consent, and writes. A Result with a plan may come
// with an error.
func (r *Reconciler) Apply(ctx context.Context, request Request) (Result, error) {
	if err := r.Register(ctx); err != nil {
		return Result{}, fmt.Errorf("%w; nothing was written", err)
	}
	store := r.Store()
	unlock, err := store.Lock(ctx, r.Progress)
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	store.ExpireBackups(time.Now())

	memory := disk.Recall(r.memoryPath())
	if request.Seen != nil {
		seen := func() disk.Memory { return memory }
		request.tracking = func(files *disk.Tracker) { seen = files.Memory }
		defer func() { request.Seen(seen()) }()
	}
	if empty := r.shortcut(request.Options, memory); empty != nil && request.Fingerprint == "" {
		return Result{Plan: empty, Applied: true}, request.Review(empty, false)
	}
	u, err := r.newRun(ctx, request.Options, memory)
	if err != nil {
		return Result{}, err
	}
	defer u.close()
	if request.Automatic && u.heldByRollback() {
		return Result{}, fmt.Errorf("%w; %s", ErrRolledBack, r.untilWhen())
	}
	if request.Fingerprint != "" && request.Fingerprint != u.fingerprint() {
		return Result{}, ErrStale
	}
	result := Result{Plan: u.plan}
	stopped := len(u.next.stopped) > 0
	proceed := !stopped || request.SkipBlocked
	if err := request.Review(u.plan, proceed && u.plan.NeedsConsent()); err != nil {
		return result, err
	}
	if proceed {
		if result.Backup, err = u.carryOut(ctx); err != nil {
			return result, err
		}
		result.Applied = true
	}
	if stopped {
		return result, ErrStopped
	}
	return result, nil
}

// carryOut writes an approved plan, provided that it is still the plan.
func (u *run) carryOut(ctx context.Context) (backup string, err error) {
	if u.settled() {
		u.remember(true)
		return "", nil
	}
	if u.onlyStopped() {
		u.remember(false)
		return "", nil
	}
	unlock, err := u.Store().LockWrites(ctx, u.Progress)
	if err != nil {
		return "", err
	}
	defer unlock()
	if seen := u.files.Memory(); !seen.Holds() {
		again, err := u.newRun(ctx, u.pinned(), seen)
		if err != nil {
			return "", err
		}
		defer again.close()
		if again.fingerprint() != u.fingerprint() {
			return "", ErrStale
		}
		u = again
	}
	t := newTransaction(u)
	if err := t.execute(ctx); err != nil {
		return t.backedUp, err
	}
	// A warning may be about how things were before the writes, so the next run has to look again.
	u.remember(len(u.next.stopped) == 0 && !t.raced && len(u.plan.Warnings) == 0)
	return t.backedUp, nil
}
