package reconcile

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/spec"
)

// Saved is a plan kept for a later apply. It holds no content: apply plans
// again from the same pins, and goes on only if the result is the same.
type Saved struct {
	*plan.Plan
	Options     Options `json:"options"`
	Fingerprint string  `json:"fingerprint"`
}

// Save plans, and keeps what it takes to apply exactly that plan later.
func (r *Reconciler) Save(ctx context.Context, options Options) (*Saved, error) {
	u, err := r.newRun(ctx, options, disk.Recall(r.memoryPath()))
	if err != nil {
		return nil, err
	}
	defer u.close()
	return &Saved{Plan: u.plan, Options: u.pinned(), Fingerprint: u.fingerprint()}, nil
}

// Write stores a saved plan in a file.
func (s *Saved) Write(path string) error {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		if _, err := ReadSaved(path); err != nil {
			return fmt.Errorf("%s exists and is not a saved plan; give --out another name", path)
		}
	}
	data, _ := json.MarshalIndent(s, "", "  ") // Plain data always encodes.
	if err := writeOut(path, append(data, '\n')); err != nil {
		return fmt.Errorf("%s: %s; give --out a file that can be written", path, cause(err))
	}
	return nil
}

// writeOut keeps an earlier file until the new one is whole. A pipe or a device is written to as it is.
func writeOut(path string, data []byte) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, data, 0o666)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	return disk.Rewrite(path, data)
}

// ReadSaved reads a file that Write made.
func ReadSaved(path string) (*Saved, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %s; apply takes a file made by plan --out", path, cause(err))
	}
	saved := &Saved{Plan: &plan.Plan{}}
	err = json.Unmarshal(data, saved)
	switch {
	case saved.Format > plan.Format:
		return nil, fmt.Errorf("%s has format %d and this loadout reads up to %d; upgrade loadout", path, saved.Format, plan.Format)
	case err != nil || saved.Fingerprint == "":
		return nil, fmt.Errorf("%s is not a saved plan; make one with plan --out", path)
	}
	return saved, nil
}

// pinned gives the run's options, with the pins that it made.
func (u *run) pinned() Options {
	options := u.Options
	options.Pins, options.LocalPins = map[spec.Address]spec.Pin{}, map[spec.Address]spec.Pin{}
	for address, item := range u.items {
		if team := item.Shared(); team != nil && !team.Pin.Equal(u.lock.pins[address].Pin) {
			options.Pins[address] = team.Pin
		}
		if item.Personal && !item.Pin.Equal(u.localLock.pins[address].Pin) {
			options.LocalPins[address] = item.Pin
		}
	}
	return options
}

// fingerprint covers the manifest, the lock, the changes, and what each would
// replace. The rest of a shared file may change without making a plan stale.
func (u *run) fingerprint() string {
	var replaced []plan.Found
	for _, res := range u.next.writes {
		replaced = append(replaced, res.Found)
	}
	data, _ := json.Marshal([]any{u.Dir, u.manifest.Sources, u.lock.text, u.lock.next, u.localLock.next, u.plan.Changes, replaced}) // Plain data always encodes.
	return string(spec.DigestOf(data))
}
