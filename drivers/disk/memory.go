package disk

import (
	"encoding/binary"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/loadout/loadout/spec"
)

const memoryHeader = "loadout stat cache 2\n"

// Memory is what a Tracker saw in an earlier run. It is only ever a shortcut:
// a missing or damaged file gives an empty Memory.
type Memory struct {
	// Note is what the earlier run wanted to say about itself.
	Note    []byte
	paths   []string
	sights  []sight
	answers map[spec.Digest]string
	// doubtful marks a file that changed in the tick in which it was saved, so
	// that a second change could have left its stamp the same.
	doubtful bool
}

// Recall reads what Save wrote.
func Recall(path string) (m Memory) {
	info, _ := os.Stat(path)
	data, err := os.ReadFile(path)
	end := len(data) - crc32.Size
	if err != nil || info == nil || end < len(memoryHeader) || string(data[:len(memoryHeader)]) != memoryHeader ||
		crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return m
	}
	all, at := string(data[:end]), len(memoryHeader)
	number := func() uint64 {
		at += 8
		return binary.LittleEndian.Uint64(data[at-8:])
	}
	text := func() string {
		size := int(number())
		at += size
		return all[at-size : at]
	}
	m.Note = []byte(text())
	m.answers = map[spec.Digest]string{}
	for range number() {
		question := spec.Digest(text())
		m.answers[question] = text()
	}
	count, saved := number(), info.ModTime().UnixNano()
	m.paths, m.sights = make([]string, count), make([]sight, count)
	for i := range m.paths {
		m.paths[i] = text()
		s := sight{digest: spec.Digest(text()), shape: number() == 1}
		s.stamp = stamp{size: int64(number()), mtime: int64(number()), ctime: int64(number()), inode: number(), mode: number()}
		if !s.shape && s.stamp.ctime >= saved {
			m.doubtful, s.digest = true, ""
		}
		m.sights[i] = s
	}
	return m
}

// Holds reports whether every path still looks as it did.
func (m Memory) Holds() bool {
	var changed atomic.Bool
	changed.Store(m.doubtful || len(m.paths) == 0)
	workers := min(runtime.GOMAXPROCS(0), 1+len(m.paths)/500)
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			for i := worker * len(m.paths) / workers; i < (worker+1)*len(m.paths)/workers && !changed.Load(); i++ {
				if !m.sights[i].holds(m.paths[i]) {
					changed.Store(true)
				}
			}
		})
	}
	group.Wait()
	return !changed.Load()
}

// Memory is what the tracker has seen so far.
func (t *Tracker) Memory() (m Memory) {
	t.mu.Lock()
	defer t.mu.Unlock()
	m.answers = maps.Clone(t.answers)
	for path, s := range t.seen {
		m.paths, m.sights = append(m.paths, path), append(m.sights, t.afterWrites(path, s))
	}
	return m
}

// afterWrites looks again at a folder that the caller's own writes have changed.
func (t *Tracker) afterWrites(path string, s sight) sight {
	if t.touched[path] {
		s.stamp = stampAt(path)
	}
	return s
}

// Tracker starts a new run that reuses the digests of unchanged files.
func (m Memory) Tracker() *Tracker {
	t := &Tracker{earlier: map[string]sight{}, seen: map[string]sight{}, earlierAnswers: m.answers}
	for i, path := range m.paths {
		if !m.sights[i].shape {
			t.earlier[path] = m.sights[i]
		}
	}
	return t
}

// Still reports whether a path looks as it did when it was read.
func (t *Tracker) Still(path string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.seen[path].stamp == stampAt(path)
}

// Wrote looks again at a file or folder that the caller has just replaced or
// removed, and at the folders above it. digest is a file's new digest, if known.
func (t *Tracker) Wrote(path string, digest spec.Digest) {
	now := stampAt(path)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.seen[path] = sight{stamp: now, digest: digest}
	if t.touched == nil {
		t.touched = map[string]bool{}
	}
	for dir := filepath.Dir(path); !t.touched[dir]; dir = filepath.Dir(dir) {
		t.touched[dir] = true
	}
}

// Forget drops what was seen of a path that the caller has removed along with
// its folder.
func (t *Tracker) Forget(path string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.seen, path)
}

// Save writes everything seen to path, with a note for the next run.
func (t *Tracker) Save(path string, note []byte) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	data := []byte(memoryHeader)
	number := func(n uint64) { data = binary.LittleEndian.AppendUint64(data, n) }
	text := func(s string) {
		number(uint64(len(s)))
		data = append(data, s...)
	}
	text(string(note))
	number(uint64(len(t.answers)))
	for question, answer := range t.answers {
		text(string(question))
		text(answer)
	}
	number(uint64(len(t.seen)))
	var newest int64
	for seen, s := range t.seen {
		s = t.afterWrites(seen, s)
		shape := uint64(1)
		if !s.shape {
			shape, newest = 0, max(newest, s.stamp.ctime)
		}
		text(seen)
		text(string(s.digest))
		at := s.stamp
		for _, n := range []uint64{shape, uint64(at.size), uint64(at.mtime), uint64(at.ctime), at.inode, at.mode} {
			number(n)
		}
	}
	if err := Replace(path, binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data)), false); err != nil {
		return err
	}
	return outlast(path, newest)
}

// outlast spares the next run its doubt about what was just written. The file
// system's clock mostly ticks every few milliseconds, so it touches the saved
// file until that is newer, and gives up on a coarser clock.
func outlast(path string, newest int64) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	for range 50 {
		if info, err := file.Stat(); err != nil || info.ModTime().UnixNano() > newest {
			return err
		}
		time.Sleep(time.Millisecond)
		if _, err := file.WriteAt([]byte(memoryHeader), 0); err != nil {
			return err
		}
	}
	return nil
}
