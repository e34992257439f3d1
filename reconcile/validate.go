package reconcile

import (
	"context"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/spec"
)

// Validate checks the manifest, the lock, and every source that needs no
// network. It looks at no app's file, and gives the number of items.
func (r *Reconciler) Validate(ctx context.Context) (items int, warnings []string, err error) {
	offline := *r
	offline.Offline = true
	u := offline.emptyRun(Options{}, new(disk.Tracker))
	defer u.close()
	if err := u.load(); err != nil {
		return 0, nil, err
	}
	if err := u.resolve(ctx); err != nil {
		return 0, nil, err
	}
	problems := &spec.Problems{Sources: u.manifest.Sources}
	for _, item := range sortedItems(u.items) {
		d := u.manifest.Find(item.Outermost())
		if v := u.guard.refused[item.Address]; v != nil {
			problems.Add(d.At, "Against policy", "%s: %v.", item.Address, v)
		} else if item.Failure != "" && !item.Former && !d.Source.Remote() && !item.Source.Remote() {
			problems.Add(d.Where("source"), "Source cannot be used", "%s: %s", item.Address, item.Failure)
		}
	}
	rendered := u.render()
	if err := rendered.tooLarge(); err != nil {
		return 0, nil, err
	}
	for _, output := range slices.Concat(rendered.team.Outputs, rendered.mine.Outputs) {
		if output.Failure != "" {
			problems.Add(u.declaredAt(output.Address), "Cannot be written to "+output.Slot.Path, "%s.", output.Failure)
		}
	}
	return len(u.items), u.plan.Warnings, problems.Err()
}

// declaredAt gives the block behind an output. A gateway's entry goes with the first server that it serves.
func (u *run) declaredAt(address spec.Address) hcl.Range {
	for _, item := range sortedItems(u.items) {
		if item.Address == address || address == spec.GatewayAddress(u.arguments()) && throughGateway(item) {
			return u.manifest.Find(item.Outermost()).At
		}
	}
	return hcl.Range{Filename: spec.ManifestFile, Start: hcl.InitialPos, End: hcl.InitialPos}
}
