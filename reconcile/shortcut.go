package reconcile

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/spec"
)

// A plan is a function of the files that its run looked at, and of its premise.
// So once a run has found nothing to do, stat calls alone show that the next
// would find the same.

// settledNote is kept with the stat cache of a run that left nothing to do.
type settledNote struct {
	Premise string
	// Variables are those whose values are part of the premise.
	Variables  []string
	Warnings   []string
	Undeclared []spec.Address
}

func (r *Reconciler) memoryPath() string {
	return filepath.Join(r.Host.CacheDir(), "stat", r.Store().ID)
}

// premise is all that a plan depends on, other than files.
func (r *Reconciler) premise(variables []string) string {
	program, _ := os.Executable()
	info, err := os.Stat(program)
	if err != nil {
		return ""
	}
	facts := fmt.Sprintln(program, info.Size(), info.ModTime().UnixNano(), r.Dir, r.Host.Home, r.Host.StateDir(), r.Host.DataDir())
	for _, name := range append([]string{"GIT_CONFIG_GLOBAL"}, variables...) {
		facts += r.Host.Getenv(name) + "\x00"
	}
	return string(spec.DigestOf([]byte(facts)))
}

// shortcut gives the empty plan where nothing changed since the last settled
// run, and else nil.
func (r *Reconciler) shortcut(options Options, memory disk.Memory) *plan.Plan {
	if options.Destroy || options.Rollback != 0 || len(options.Pins)+len(options.LocalPins) > 0 {
		return nil
	}
	var note settledNote
	if json.Unmarshal(memory.Note, &note) != nil || note.Premise == "" || note.Premise != r.premise(note.Variables) || !memory.Holds() {
		return nil
	}
	return &plan.Plan{Format: plan.Format, Changes: []plan.Change{}, Warnings: note.Warnings, Undeclared: note.Undeclared}
}

// remember saves the stat cache. settled says that nothing is left to do.
func (u *run) remember(settled bool) {
	var note []byte
	// A frozen run leaves a stale lock alone, which another run would not.
	if settled && !u.unsettled && !u.Destroy && u.Rollback == 0 && (!u.Frozen || u.From != "" || u.lock.holds() && u.localLock.holds()) {
		variables := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(u.apps().Variables(), maps.Keys(u.variables)))))
		note, _ = json.Marshal(settledNote{u.premise(variables), variables, u.plan.Warnings, u.plan.Undeclared}) // Strings always encode.
	}
	_ = u.files.Save(u.memoryPath(), note) // Without the cache the next run is only slower.
}
