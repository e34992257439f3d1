package resolve

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/sign"
	"github.com/loadout/loadout/drivers/source"
	"github.com/loadout/loadout/spec"
)

// signerLists holds the keys that an archive's block accepts, and those that each policy does.
// The archive's one signature must be by a key that is in every list.
type signerLists struct {
	*task
	own    []sign.Key
	policy [][]sign.Key
}

// needsSignature reports whether a task's content is an archive that must be signed.
func (r *Resolver) needsSignature(t *task) bool {
	scheme := t.from.Scheme()
	isArchive := t.from.IsArchive() && (scheme == spec.Local || scheme == spec.Download)
	// An archive inside a signed one is covered by that signature.
	return t.Signers != nil || len(r.Signers) > 0 && isArchive && t.item.SignedBy == ""
}

func (r *Resolver) signersOf(t *task) (s signerLists, err error) {
	s.task = t
	if s.own, err = parseSigners(t.Signers); err != nil {
		if t.in == nil {
			_ = r.fault(t, func(p *spec.Problems) { // Only a member's fault is returned.
				p.Add(t.Where("signers"), "Wrong signer", "%s.", capitalise(err.Error()))
			})
		}
		return s, err
	}
	if t.item.SignedBy != "" {
		return s, nil
	}
	for _, list := range r.Signers {
		keys, err := parseSigners(list)
		if err != nil {
			return s, fmt.Errorf("in a policy, %w", err)
		}
		s.policy = append(s.policy, keys)
	}
	return s, nil
}

func parseSigners(texts []string) (keys []sign.Key, err error) {
	for i, text := range texts {
		parsed, err := sign.ParseKeys(text)
		if err != nil {
			return nil, fmt.Errorf("signer %d cannot be used: %w", i+1, err)
		}
		keys = append(keys, parsed...)
	}
	return keys, nil
}

// accept checks a signature, and records its key in the item.
func (s signerLists) accept(archive, signature []byte) error {
	var signer sign.Key
	for _, keys := range s.policy {
		var err error
		if signer, err = sign.Verify(archive, signature, sign.Package, keys); err != nil {
			return fmt.Errorf("rejected by a policy's signers: %w", err)
		}
	}
	if s.own != nil {
		var err error
		if signer, err = sign.Verify(archive, signature, sign.Package, s.own); err != nil {
			return fmt.Errorf("rejected: %w", err)
		}
	}
	s.item.SignedBy = signer.String()
	return nil
}

// explain adds to the error for a missing signature where it belongs and whose it must be.
func (s signerLists) explain(err error) error {
	if !errors.Is(err, source.ErrUnsigned) {
		return err
	}
	var lists []string
	if s.own != nil {
		lists = append(lists, sign.Accepted(s.own))
	}
	for _, keys := range s.policy {
		lists = append(lists, "by a policy, "+sign.Accepted(keys))
	}
	name, _, _ := strings.Cut(s.from.Location, "?")
	return fmt.Errorf("rejected: %w; put %s beside it, as loadout pack --sign writes it; %s",
		err, path.Base(name)+sign.Suffix, strings.Join(slices.Compact(lists), "; "))
}

// openArchive opens an archive at a path or URL, after its signature if it needs one.
func (r *Resolver) openArchive(
	ctx context.Context, t *task, request source.ArchiveRequest,
) (*source.Snapshot, string, error) {
	if !r.needsSignature(t) {
		return r.Store.Archive(ctx, request, nil)
	}
	s, err := r.signersOf(t)
	if err != nil {
		return nil, "", err
	}
	snapshot, digest, err := r.Store.SignedArchive(ctx, request, s.accept)
	return snapshot, digest, s.explain(err)
}

// checkMember checks the digest and the signature of an archive inside a package.
func (r *Resolver) checkMember(t *task, name string, archive []byte) error {
	if _, err := source.CheckSHA256(archive, t.from.SHA256); err != nil || !r.needsSignature(t) {
		return err
	}
	s, err := r.signersOf(t)
	if err != nil {
		return err
	}
	signature, err := t.in.ReadFile(name+sign.Suffix, sign.MaxSize)
	if errors.Is(err, fs.ErrNotExist) {
		return s.explain(source.ErrUnsigned)
	} else if err != nil {
		return err
	}
	return s.accept(archive, signature)
}
