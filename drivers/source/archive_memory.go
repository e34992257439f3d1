package source

import (
	"fmt"
	"sync"
	"sync/atomic"
)

const (
	// archivesMB is the most that the archives of one Store take in memory together.
	archivesMB = 256
	// entryCost is about what a file or folder of an archive takes beside its name and content.
	entryCost = 512
)

// archiveMemory counts the memory of archives, which stay in it for a whole run: their
// own bytes, their entries, and the content of tarballs.
type archiveMemory struct {
	bytes atomic.Int64
	// unpacking lets one archive be listed at a time, since a zip's list is read whole before it can be counted.
	unpacking sync.Mutex
}

func (m *archiveMemory) add(size int64, maxMB int) error {
	// One archive that max_mb admits is in memory both packed and unpacked.
	limit := max(archivesMB, 2*maxMB+archivesMB-unpackedMB-PackedMB)
	if m.bytes.Add(size) > int64(limit)<<20 {
		return fmt.Errorf("the archives take more than the limit of %d MB together; use fewer, or raise max_mb", limit)
	}
	return nil
}

// Unpack is the function Unpack, within the limit on all of the Store's archives.
func (s *Store) Unpack(data []byte, maxMB int) (*Snapshot, error) {
	if err := s.memory.add(int64(len(data)), maxMB); err != nil {
		return nil, err
	}
	return s.memory.unpack(data, maxMB, false)
}
