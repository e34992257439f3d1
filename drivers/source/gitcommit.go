package source

import (
	"context"
	"io"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/loadout/loadout/drivers/source/internal/remote"
)

// Signature splits a git commit into the text that was signed and its armored
// signature, which is nil where there is none.
func (s *Snapshot) Signature() (signed, armored []byte, err error) {
	if s.commit.PGPSignature == "" {
		return nil, nil, nil
	}
	var unsigned plumbing.MemoryObject
	if err := s.commit.EncodeWithoutSignature(&unsigned); err != nil {
		return nil, nil, err
	}
	reader, _ := unsigned.Reader() // Reading from memory cannot fail.
	signed, err = io.ReadAll(reader)
	return signed, []byte(s.commit.PGPSignature), err
}

// Descends reports whether ancestor is tip's commit or in its history. Further
// back than a parent, that takes the network and the installed git.
func (s *Store) Descends(ctx context.Context, url string, tip *Snapshot, ancestor string) (descends bool, err error) {
	if tip.Commit == ancestor || slices.Contains(tip.commit.ParentHashes, plumbing.NewHash(ancestor)) {
		return true, nil
	}
	s.start()
	var repository *remote.Repository
	if repository, err = s.listed(ctx, GitRequest{URL: url, Ref: tip.Commit}); err == nil {
		err = s.download(ctx, url, tip.Commit, func() (err error) {
			descends, err = repository.Descends(ctx, tip.Commit, ancestor)
			return err
		})
	}
	return descends, inRepository(url, err)
}
