package state

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Lock keeps other runs away from this manifest. It calls waiting, which may
// be nil, if it has to wait. The OS releases the lock of a process that dies.
func (s Store) Lock(ctx context.Context, waiting func(what string) (done func())) (unlock func(), err error) {
	return lock(ctx, filepath.Join(s.Dir, "lock"), waiting)
}

// LockWrites keeps the runs of all manifests from writing at once, since two
// may own keys of one file. It is held only after consent.
func (s Store) LockWrites(ctx context.Context, waiting func(what string) (done func())) (unlock func(), err error) {
	return lock(ctx, filepath.Join(s.home, "write.lock"), waiting)
}

func lock(ctx context.Context, path string, waiting func(string) func()) (func(), error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("%w; loadout keeps its state there: make it writable, or set XDG_STATE_HOME", err)
	}
	file := flock.New(path)
	held, err := file.TryLock()
	if err == nil && !held {
		if waiting != nil {
			defer waiting("waiting for another loadout to finish")()
		}
		_, err = file.TryLockContext(ctx, 20*time.Millisecond)
	}
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return func() { _ = file.Close() }, nil
}
