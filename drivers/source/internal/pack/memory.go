package pack

import (
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing/cache"
)

const (
	// capacity holds a few hundred skills whole.
	capacity = 12 << 20
	// maxInMemory is the largest object to keep, or to hold as the base of a delta.
	maxInMemory = 512 << 10
)

// Memory spares any number of packs from inflating an object again. It holds the
// latest small ones. Once those no longer fit, each object that is read also goes
// to a scratch file, from which it comes back at a tenth of the cost.
type Memory struct {
	recent   *cache.BufferLRU
	packs    atomic.Int64
	inflated atomic.Int64

	mu      sync.Mutex
	spill   *os.File
	end     int64
	spilled map[int64]int64
}

// NewMemory returns an empty Memory. The caller closes it.
func NewMemory() *Memory {
	return &Memory{recent: cache.NewBufferLRU(capacity), spilled: map[int64]int64{}}
}

// Close drops the scratch file.
func (m *Memory) Close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	held{scratch: m.spill}.release()
	m.spill, m.end, m.spilled = nil, 0, map[int64]int64{}
}

func (p *Pack) keep(i int32, data []byte) {
	if p.memory.inflated.Add(int64(len(data))); len(data) <= maxInMemory {
		p.memory.recent.Put(p.firstKey+int64(i), data)
	}
}

func (p *Pack) kept(i int32) ([]byte, bool) { return p.memory.recent.Get(p.firstKey + int64(i)) }

// setAside may fail, which only costs inflating the object again.
func (p *Pack) setAside(i int32, data []byte) {
	m := p.memory
	if m.inflated.Load() <= capacity {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.spill == nil {
		var err error
		if m.spill, err = os.CreateTemp(filepath.Dir(p.path), ScratchPrefix); err != nil {
			return
		}
		// Where an open file can be deleted, not even a killed process leaves it behind.
		_ = os.Remove(m.spill.Name())
	}
	if _, err := m.spill.WriteAt(data, m.end); err == nil {
		m.spilled[p.firstKey+int64(i)] = m.end
		m.end += int64(len(data))
	}
}

func (p *Pack) takeBack(i int32) ([]byte, bool) {
	m := p.memory
	m.mu.Lock()
	at, ok := m.spilled[p.firstKey+int64(i)]
	spill := m.spill
	m.mu.Unlock()
	if !ok {
		return nil, false
	}
	data := make([]byte, p.objects[i].size)
	_, err := spill.ReadAt(data, at)
	return data, err == nil
}
