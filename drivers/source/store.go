package source

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/loadout/loadout/drivers/fetch"
	"github.com/loadout/loadout/drivers/source/internal/pack"
	"github.com/loadout/loadout/drivers/source/internal/remote"
	"github.com/loadout/loadout/spec"
)

// ErrOffline reports what only the network could supply.
var ErrOffline = errors.New("run the command once without --offline")

// maxTransfers bounds the memory, sockets and processes in use at once.
const maxTransfers = 8

// Store fetches remote sources through the download cache. It remembers every
// answer, so each run makes its own. It is safe for concurrent use.
type Store struct {
	// Host gives the cache's place, and git's environment.
	Host    spec.Host
	Offline bool
	// Progress, if set, is called around each use of the network, from any goroutine.
	Progress func(what string) (done func())
	// Stall, if set, takes the place of fetch.Stall for git, and so scales every time limit.
	Stall time.Duration
	// GitCache, if set, is a folder for commits that this Store does not share with others.
	GitCache string

	once   sync.Once
	dir    string
	client *remote.Client
	cache  *pack.Cache
	slots  chan struct{}
	// prepare readies the cache for writing.
	prepare func() error

	repositories shared[string, *remote.Repository]
	revisions    shared[GitRequest, Revision]
	ranges       shared[GitRequest, []Revision]
	commits      shared[GitRequest, *Snapshot]
	archives     shared[ArchiveRequest, openedArchive]
	requests     shared[GitRequest, fetched]

	memory archiveMemory

	mu    sync.Mutex
	packs []*pack.Pack
}

func (s *Store) start() {
	s.once.Do(func() {
		s.dir = cmp.Or(s.GitCache, filepath.Join(s.Host.CacheDir(), "git"))
		s.client = &remote.Client{
			Host: s.Host, Scratch: filepath.Join(s.dir, pack.ScratchPrefix), Stall: cmp.Or(s.Stall, fetch.Stall),
		}
		s.cache = pack.NewCache()
		s.slots = make(chan struct{}, maxTransfers)
		s.prepare = sync.OnceValue(func() error {
			sweep(s.dir)
			return os.MkdirAll(s.dir, 0o700)
		})
	})
}

// sweep removes what a killed process left behind long ago.
func sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), pack.ScratchPrefix) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}

// KeepOnly deletes every other commit from GitCache.
func (s *Store) KeepOnly(commit string) {
	entries, _ := os.ReadDir(s.GitCache) // What stays is only a waste of space.
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, ".pack") && name != commit+".pack" {
			_ = os.Remove(filepath.Join(s.GitCache, name))
		}
	}
}

// transfer runs one use of the network.
func (s *Store) transfer(ctx context.Context, what string, work func() error) error {
	select {
	case s.slots <- struct{}{}:
		defer func() { <-s.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if s.Progress != nil {
		if done := s.Progress(what); done != nil {
			defer done()
		}
	}
	return work()
}

// Close releases files and connections, once every other call has returned.
// The Store's snapshots, and the files of their trees, cannot be read after it.
func (s *Store) Close() error {
	s.start()
	s.client.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	var errs []error
	for _, p := range s.packs {
		if err := p.Close(); !errors.Is(err, os.ErrClosed) {
			errs = append(errs, err)
		}
	}
	s.packs = nil
	return errors.Join(errs...)
}
