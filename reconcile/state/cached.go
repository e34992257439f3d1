package state

import (
	"sync"

	"github.com/loadout/loadout/drivers/disk"
)

// Cached keeps what was read from some files for as long as stat calls show that
// they have not changed. The zero value is ready, and safe for concurrent use.
type Cached[T any] struct {
	mu    sync.Mutex
	value T
	seen  disk.Memory
}

// Get gives the value, which callers share and do not modify. A failure is not kept.
func (c *Cached[T]) Get(read func(*disk.Tracker) (T, error)) (_ T, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.seen.Holds() {
		files := new(disk.Tracker)
		c.value, err = read(files)
		if c.seen = files.Memory(); err != nil {
			c.seen = disk.Memory{}
		}
	}
	return c.value, err
}
