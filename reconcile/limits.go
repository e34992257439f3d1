package reconcile

import (
	"cmp"
	"os"
	"slices"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/edit"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/spec"
)

// readWithin reads an app's file that stays in memory, and so counts against the budget.
func readWithin(budget *edit.Budget, files *disk.Tracker, path string) (data []byte, doubtful bool, err error) {
	// Reading reports a file that is missing, or too large by itself.
	if info, err := os.Stat(path); err == nil && info.Size() <= maxAppFile {
		if err := budget.Admit(info.Size()); err != nil {
			_, _ = files.Lstat(path) // The plan depends on the file, though it is not read.
			return nil, false, err
		}
	}
	return files.ReadAtRest(path, maxAppFile)
}

// tooLarge refuses outputs that are past the limits.
func (r *rendering) tooLarge() error { return cmp.Or(r.team.Err(), r.mine.Err()) }

// checkLocks refuses a plan whose locks the next run could not read.
func (u *run) checkLocks() error {
	return cmp.Or(
		spec.CheckLock(spec.Document{Name: u.lock.name, Data: u.lock.next}),
		spec.CheckLock(spec.Document{Name: u.localLock.name, Data: u.localLock.next}))
}

// maxDiffs is about the most text in the diffs of a plan's folders together, in bytes.
const maxDiffs = 32 << 20

// diffShare is each changed folder's equal part of maxDiffs, so that a plan is the same in whichever order it is made.
func (u *run) diffShare() int {
	changed := 1
	for _, res := range u.resources {
		if slices.ContainsFunc(res.change.Files, func(file plan.FileChange) bool { return file.Action == plan.Update }) {
			changed++
		}
	}
	return maxDiffs / changed
}
