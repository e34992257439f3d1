package state

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/loadout/loadout/drivers/disk"
)

const (
	watchFile = "watch.json"
	watchLock = "watch.lock"
)

// Watch is how the manifest's watch loop stands, or stood when it last ran.
type Watch struct {
	// Running comes from the loop's lock, so it is false after a crash too.
	Running bool `json:"running"`
	PID     int  `json:"pid,omitempty"`
	// Yes says that the loop approves every change.
	Yes       bool     `json:"yes,omitempty"`
	Attempted Revision `json:"last_attempted,omitzero"`
	// Applied is the last revision that was applied with no item left out.
	Applied Revision `json:"last_applied,omitzero"`
	// Error is why the last pass failed, and Holding why it did not apply.
	Error     string    `json:"last_error,omitempty"`
	Holding   string    `json:"holding,omitempty"`
	NextCheck time.Time `json:"next_check,omitzero"`
}

// Revision is a commit or a manifest's digest, and when a pass took it up.
type Revision struct {
	Revision string    `json:"revision,omitempty"`
	Time     time.Time `json:"time"`
}

type storedWatch struct {
	versioned
	Watch
}

// Watch gives nil where no loop has ever run.
func (s Store) Watch() (*Watch, error) {
	var stored storedWatch
	if data, err := s.read(new(disk.Tracker), watchFile, &stored); data == nil {
		return nil, err
	}
	probe := flock.New(filepath.Join(s.Dir, watchLock))
	defer probe.Close()
	free, err := probe.TryRLock()
	if stored.Running = err == nil && !free; !stored.Running {
		stored.PID, stored.NextCheck, stored.Holding = 0, time.Time{}, ""
	}
	return &stored.Watch, nil
}

// SaveWatch replaces it.
func (s Store) SaveWatch(watch Watch) error {
	return disk.Replace(filepath.Join(s.Dir, watchFile), encode(storedWatch{versioned{Format}, watch}), false)
}

// LockWatch claims the manifest for one loop.
func (s Store) LockWatch(ctx context.Context) (unlock func(), err error) {
	// A status command holds the lock for an instant.
	ctx, cancel := context.WithTimeout(ctx, 300*time.Millisecond)
	defer cancel()
	unlock, err = lock(ctx, filepath.Join(s.Dir, watchLock), nil)
	if !errors.Is(err, context.DeadlineExceeded) {
		return unlock, err
	}
	process := ""
	if other, _ := s.Watch(); other != nil && other.PID != 0 {
		process = fmt.Sprintf(" (process %d)", other.PID)
	}
	return nil, fmt.Errorf(
		"another loadout watch%s is running for this manifest; stop it first, or see loadout status",
		process)
}
