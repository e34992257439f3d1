package source

import (
	"bytes"
	"context"
	"slices"

	"github.com/loadout/loadout/drivers/source/internal/remote"
)

// Signature splits a git commit into the text that was signed and its armored
// signature, which is nil where there is none.
func (s *Snapshot) Signature() (signed, armored []byte) {
	inHeaders, header := true, ""
	for line := range bytes.Lines(s.record) {
		name, value, _ := bytes.Cut(line, []byte(" "))
		// A line that starts with a space continues the header above it.
		if inHeaders = inHeaders && line[0] != '\n'; len(name) > 0 {
			header = string(name)
		}
		if inHeaders && header == "gpgsig" {
			armored = append(armored, value...)
		} else {
			signed = append(signed, line...)
		}
	}
	return signed, armored
}

func (s *Snapshot) parents() (commits []string) {
	_, rest, _ := bytes.Cut(s.record, []byte("\n"))
	for line := range bytes.Lines(rest) {
		id, ok := bytes.CutPrefix(line, []byte("parent "))
		if !ok {
			break
		}
		commits = append(commits, string(bytes.TrimSpace(id)))
	}
	return commits
}

// Descends reports whether ancestor is tip's commit or in its history. Further
// back than a parent, that takes the network and the installed git.
func (s *Store) Descends(ctx context.Context, url string, tip *Snapshot, ancestor string) (descends bool, err error) {
	if tip.Commit == ancestor || slices.Contains(tip.parents(), ancestor) {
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
	return descends, blame(url, err)
}
