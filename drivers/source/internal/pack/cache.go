package pack

import (
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing/cache"
)

const (
	// capacity is enough for a few hundred skills.
	capacity = 12 << 20
	// maxInMemory is the largest object that is cached, or that is kept in memory as the base of a delta.
	maxInMemory = 512 << 10
)

// Cache keeps the most recently used objects of any number of packs, so that they are not inflated again.
type Cache struct {
	recent *cache.BufferLRU
	// packs counts the packs that use the cache, and objects is the total of their calls to Count.
	packs, objects atomic.Int64
}

// NewCache returns an empty Cache.
func NewCache() *Cache { return &Cache{recent: cache.NewBufferLRU(capacity)} }
