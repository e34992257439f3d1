package reconcile

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/spec"
)

// lockFile is the manifest's lock, or that of the local manifest.
type lockFile struct {
	name string
	pins spec.Lock
	// text is the file now, and next what it is once the plan is applied. Nil is no file.
	text, next []byte
}

func (r *Reconciler) readLock(files *disk.Tracker, name string) (lockFile, error) {
	document, err := r.document(files, name, spec.MaxLock)
	if err != nil {
		return lockFile{}, err
	}
	pins, err := spec.DecodeLock(document)
	return lockFile{name: name, pins: pins, text: document.Data}, err
}

func (u *run) readLocks() (err error) {
	if u.lock, err = u.readLock(u.files, spec.LockFile); err == nil {
		u.localLock, err = u.readLock(u.files, spec.LocalLockFile)
	}
	return err
}

// lockPath is where a lock is written. A project's may not stand for another file.
func (u *run) lockPath(l *lockFile) (string, error) {
	path := u.realPath(l.name)
	if !u.User && (!disk.Inside(u.Dir, path) || filepath.Base(path) != l.name) {
		return "", fmt.Errorf("%s is a link to another file; replace it with a copy", l.name)
	}
	return path, nil
}

func (l *lockFile) holds() bool { return spec.SameLock(l.text, l.next) }

// staleLocks lists the locks that apply writes.
func (u *run) staleLocks() []*lockFile {
	return slices.DeleteFunc([]*lockFile{&u.localLock, &u.lock}, func(l *lockFile) bool { return u.Frozen || l.holds() })
}

// concludeLocks works out both locks. Only what a team shares has its outputs
// there: personal ones differ from machine to machine.
func (u *run) concludeLocks(r *rendering) {
	shared, local := spec.Lock{}, spec.Lock{}
	for address, item := range u.items {
		team := item.Shared()
		if item.Personal && (team == nil || !team.Pin.Equal(item.Pin)) {
			local[address] = spec.Locked{Pin: item.Pin, Packages: item.Packages}
		}
		if team == nil {
			continue
		}
		locked := spec.Locked{Pin: team.Pin, Packages: team.Packages}
		if team.Server != nil && !u.User {
			locked.Outputs = []spec.Written{{Slot: spec.DefinitionSlot(address), Digest: team.Server.Digest()}}
		}
		shared[address] = locked
	}
	for i := range r.team.Outputs {
		output := &r.team.Outputs[i]
		if item := u.items[output.Address]; item == nil || item.LocalPath == "" || item.LocalPath != u.realPath(output.Slot.Path) {
			locked := shared[output.Address]
			locked.Outputs = append(locked.Outputs, spec.Written{Slot: output.Slot, Digest: plan.DigestOf(output)})
			shared[output.Address] = locked
		}
	}
	u.lock.conclude(shared, u)
	u.localLock.conclude(local, u)
	// Every other change implies one to the lock.
	if u.plan.Differs() && u.plan.NeedsConsent() {
		return
	}
	for _, l := range u.staleLocks() {
		change := plan.Change{Address: plan.LockAddress, Action: plan.Update, Path: l.name, Apps: []string{}, Reason: "it does not record what is installed"}
		if l.text == nil {
			change.Action = plan.Create
		} else if l.next == nil {
			change.Action, change.Reason = plan.Remove, "it has nothing to record"
		}
		u.plan.Changes = slices.Insert(u.plan.Changes, 0, change)
	}
}

func (l *lockFile) conclude(next spec.Lock, u *run) {
	for address, locked := range l.pins {
		// The manifest may still declare what goes, and the next apply must not move its pin.
		if kept := next[address]; (u.Destroy || u.Rollback != 0 && locked.Pin.Location != "") && kept.Pin.Location == "" {
			next[address] = spec.Locked{Pin: locked.Pin, Packages: locked.Packages, Outputs: kept.Outputs}
		}
	}
	for address := range u.next.stopped {
		next[address] = l.pins[address]
	}
	l.next = next.Encode()
}
