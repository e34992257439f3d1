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

// demand is the lists of keys that an archive's one signature must each satisfy.
type demand struct {
	*task
	own    []sign.Key
	policy [][]sign.Key
}

// needsSignature reports whether a task's content is an archive that must be signed.
func (r *Resolver) needsSignature(t *task) bool {
	scheme := t.from.Scheme()
	// An archive inside a signed one is covered by that signature.
	return t.Signers != nil || len(r.Signers) > 0 && t.item.SignedBy == "" && t.from.IsArchive() && (scheme == spec.Local || scheme == spec.Download)
}

func (r *Resolver) demandOf(t *task) (d demand, err error) {
	d.task = t
	if d.own, err = parseSigners(t.Signers); err != nil {
		if t.in == nil {
			_ = r.fault(t, func(p *spec.Problems) { // Only a member's fault is returned.
				p.Add(t.Where("signers"), "Wrong signer", "%s.", capitalise(err.Error()))
			})
		}
		return d, err
	}
	if t.item.SignedBy != "" {
		return d, nil
	}
	for _, list := range r.Signers {
		keys, err := parseSigners(list)
		if err != nil {
			return d, fmt.Errorf("in a policy, %w", err)
		}
		d.policy = append(d.policy, keys)
	}
	return d, nil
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
func (d demand) accept(archive, signature []byte) error {
	var signer sign.Key
	for _, keys := range d.policy {
		var err error
		if signer, err = sign.Verify(archive, signature, sign.Package, keys); err != nil {
			return fmt.Errorf("rejected by a policy's signers: %w", err)
		}
	}
	if d.own != nil {
		var err error
		if signer, err = sign.Verify(archive, signature, sign.Package, d.own); err != nil {
			return fmt.Errorf("rejected: %w", err)
		}
	}
	d.item.SignedBy = signer.String()
	return nil
}

// explain says of a missing signature where it belongs and whose it must be.
func (d demand) explain(err error) error {
	if !errors.Is(err, source.ErrUnsigned) {
		return err
	}
	var lists []string
	if d.own != nil {
		lists = append(lists, sign.Accepted(d.own))
	}
	for _, keys := range d.policy {
		lists = append(lists, "by a policy, "+sign.Accepted(keys))
	}
	name, _, _ := strings.Cut(d.from.Location, "?")
	return fmt.Errorf("rejected: %w; put %s beside it, as loadout pack --sign writes it; %s",
		err, path.Base(name)+sign.Suffix, strings.Join(slices.Compact(lists), "; "))
}

// openArchive opens an archive at a path or URL, after its signature if it needs one.
func (r *Resolver) openArchive(ctx context.Context, t *task, request source.ArchiveRequest) (*source.Snapshot, string, error) {
	if !r.needsSignature(t) {
		return r.Store.Archive(ctx, request)
	}
	d, err := r.demandOf(t)
	if err != nil {
		return nil, "", err
	}
	snapshot, digest, err := r.Store.SignedArchive(ctx, request, d.accept)
	return snapshot, digest, d.explain(err)
}

// checkMember holds an archive inside a package to its digest and its signature.
func (r *Resolver) checkMember(t *task, name string, archive []byte) error {
	if _, err := source.CheckSHA256(archive, t.from.SHA256); err != nil || !r.needsSignature(t) {
		return err
	}
	d, err := r.demandOf(t)
	if err != nil {
		return err
	}
	signature, err := t.in.ReadFile(name+sign.Suffix, sign.MaxSize)
	if errors.Is(err, fs.ErrNotExist) {
		return d.explain(source.ErrUnsigned)
	} else if err != nil {
		return err
	}
	return d.accept(archive, signature)
}
