package source

import (
	"context"
	"sync"
)

// shared does each piece of work once, and gives every caller its result, a
// failure included. The zero value is ready.
type shared[K comparable, V any] struct {
	mu    sync.Mutex
	calls map[K]*call[V]
}

type call[V any] struct {
	done  chan struct{}
	value V
	err   error
	// abandoned says that the caller who did the work was cancelled, which
	// says nothing to the others.
	abandoned bool
}

func (s *shared[K, V]) do(ctx context.Context, key K, work func() (V, error)) (V, error) {
	for ctx.Err() == nil {
		c, first := s.join(key)
		if first {
			c.value, c.err = work()
			c.abandoned = c.err != nil && ctx.Err() != nil
			if c.abandoned {
				s.forget(key)
			}
			close(c.done)
		}
		select {
		case <-c.done:
			if !c.abandoned {
				return c.value, c.err
			}
		case <-ctx.Done():
		}
	}
	var none V
	return none, ctx.Err()
}

func (s *shared[K, V]) join(key K) (c *call[V], first bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c, ok := s.calls[key]; ok {
		return c, false
	}
	if s.calls == nil {
		s.calls = map[K]*call[V]{}
	}
	s.calls[key] = &call[V]{done: make(chan struct{})}
	return s.calls[key], true
}

func (s *shared[K, V]) forget(key K) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.calls, key)
}
