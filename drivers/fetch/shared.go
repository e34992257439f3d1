package fetch

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// Shared does each piece of work once, and gives every caller its result, a
// failure included. The zero value is ready, and safe for concurrent use.
type Shared[K comparable, V any] struct{ calls sync.Map }

type call[V any] struct {
	turn  *semaphore.Weighted
	done  bool
	value V
	err   error
}

// Do gives the result for a key, and calls work unless an earlier caller has done it.
func (s *Shared[K, V]) Do(ctx context.Context, key K, work func() (V, error)) (none V, _ error) {
	stored, _ := s.calls.LoadOrStore(key, &call[V]{turn: semaphore.NewWeighted(1)})
	c := stored.(*call[V])
	if err := c.turn.Acquire(ctx, 1); err != nil {
		return none, err
	}
	defer c.turn.Release(1)
	if !c.done {
		c.value, c.err = work()
		// That one caller was cancelled says nothing to the others.
		if c.err != nil && ctx.Err() != nil {
			return none, ctx.Err()
		}
		c.done = true
	}
	return c.value, c.err
}
