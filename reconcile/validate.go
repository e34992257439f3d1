package reconcile

import (
	"context"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/source"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

// Validate checks the manifest, the lock, and every source that needs no
// network. It looks at no app's file, and gives the number of items.
func (r *Reconciler) Validate(ctx context.Context) (items int, warnings []string, err error) {
	u := &run{
		Reconciler: r, files: new(disk.Tracker), inventory: &state.Inventory{}, plan: &plan.Plan{Warnings: []string{}},
		sources: &source.Store{Host: r.Host, Offline: true},
	}
	defer u.close()
	if u.manifest, err = r.Manifest(u.files); err != nil {
		return 0, nil, err
	}
	if u.lock, _, err = r.lock(u.files); err != nil {
		return 0, nil, err
	}
	if err := u.resolve(ctx); err != nil {
		return 0, nil, err
	}
	problems := &spec.Problems{Sources: u.manifest.Sources}
	for _, d := range u.manifest.Items {
		if failure := u.items[d.Address].Failure; failure != "" && !d.Source.Remote() {
			problems.Add(d.Where("source"), "Source cannot be used", "%s.", failure)
		}
	}
	for _, output := range u.render() {
		if output.Failure != "" {
			problems.Add(u.manifest.Find(output.Address).At, "Cannot be written to "+output.Slot.Path, "%s.", output.Failure)
		}
	}
	return len(u.items), u.plan.Warnings, problems.Err()
}
