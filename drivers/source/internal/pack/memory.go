package pack

import (
	"os"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	// capacity holds a few hundred skills whole.
	capacity = 12 << 20
	// maxInMemory is the largest object to keep there, or to hold as the base of a delta.
	maxInMemory = 512 << 10
	// maxScratch bounds the scratch file, and maxUnasked does while a pack arrives,
	// when nobody knows yet what will be read.
	maxScratch = 1 << 30
	maxUnasked = 128 << 20
	// writeSize is how much goes to the scratch file at a time.
	writeSize = 256 << 10
	// maxRecent is the largest object to hold on to after it has come back from there.
	maxRecent = 32 << 10
)

// Memory spares any number of packs from inflating an object again. What does
// not fit its capacity goes to a scratch file, from which it comes back at a
// tenth of the cost. Any failure of that file only costs inflating.
type Memory struct {
	dir   string
	packs atomic.Int64
	// objects is the total of Pack.Count.
	objects atomic.Int64
	// recent serves the steps that read a skill twice in a row. Neighbouring keys take neighbouring places.
	recent [256]atomic.Pointer[keyed]

	mu     sync.Mutex
	inRAM  map[int64][]byte
	size   int
	onDisk map[int64]int64
	file   *os.File
	// pending is what follows the written bytes of the file.
	pending []byte
	written int64
	broken  bool
}

type keyed struct {
	key  int64
	data []byte
}

// NewMemory returns an empty Memory whose scratch file would be in dir. The caller closes it.
func NewMemory(dir string) *Memory {
	return &Memory{dir: dir, inRAM: map[int64][]byte{}, onDisk: map[int64]int64{}}
}

// Close drops the scratch file.
func (m *Memory) Close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.abandonFile()
}

func (m *Memory) abandonFile() {
	held{scratch: m.file}.release()
	m.file, m.pending, m.onDisk, m.broken = nil, nil, nil, true
}

// put keeps content. Past the capacity it does so only while the file stays within room bytes.
func (m *Memory) put(key int64, data []byte, room int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(data) <= maxInMemory && m.size+len(data) <= capacity {
		m.inRAM[key], m.size = data, m.size+len(data)
		return
	}
	at := m.written + int64(len(m.pending))
	if m.broken || at+int64(len(data)) > room {
		return
	}
	if m.onDisk[key] = at; len(m.pending)+len(data) <= writeSize {
		m.pending = append(m.pending, data...)
	} else if m.flush(data) != nil {
		m.abandonFile()
	}
}

// flush writes what is pending, and then more.
func (m *Memory) flush(more []byte) (err error) {
	if m.file == nil {
		if m.file, err = os.CreateTemp(m.dir, ScratchPrefix); err != nil {
			return err
		}
		// Where an open file can be deleted, not even a killed process leaves it behind.
		_ = os.Remove(m.file.Name())
	}
	if _, err = m.file.Write(m.pending); err == nil {
		_, err = m.file.Write(more)
	}
	m.written, m.pending = m.written+int64(len(m.pending)+len(more)), m.pending[:0]
	return err
}

func (m *Memory) get(key, size int64) ([]byte, bool) {
	recent := &m.recent[uint8(key)]
	if last := recent.Load(); last != nil && last.key == key {
		return last.data, true
	}
	m.mu.Lock()
	data, ok := m.inRAM[key]
	at, stored := m.onDisk[key]
	if !ok && stored && at >= m.written {
		data, ok = slices.Clone(m.pending[at-m.written:][:size]), true
	}
	file := m.file
	m.mu.Unlock()
	if ok || !stored {
		return data, ok
	}
	data = make([]byte, size)
	_, err := file.ReadAt(data, at)
	if err == nil && size <= maxRecent {
		recent.Store(&keyed{key, data})
	}
	return data, err == nil
}
