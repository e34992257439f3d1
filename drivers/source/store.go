package source

import (
	"context"
	"errors"

	"github.com/loadout/loadout/spec"
)

// Store fetches remote sources through the download cache.
type Store struct {
	Host     spec.Host
	Offline  bool
	Progress func(what string) (done func())
}

// GitRequest names one revision of a repository.
type GitRequest struct{ URL, Ref, Version, Commit string }

// Revision is what a GitRequest resolves to.
type Revision struct{ Commit, Tag string }

// Git returns the content of a revision.
func (s *Store) Git(context.Context, GitRequest) (*Snapshot, Revision, error) {
	return nil, Revision{}, errors.ErrUnsupported
}

// Latest resolves a request from the ref listing.
func (s *Store) Latest(context.Context, GitRequest) (Revision, error) {
	return Revision{}, errors.ErrUnsupported
}

// Close releases open files.
func (s *Store) Close() error { return nil }
