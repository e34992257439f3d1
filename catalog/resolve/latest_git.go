package resolve

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/loadout/loadout/drivers/source"
	"github.com/loadout/loadout/spec"
)

func (r *Resolver) latestInGit(ctx context.Context, f *Finding, bounds Bounds) error {
	pin := f.pin
	if pin.Tag == "" && len(pin.Ref) >= 4 && strings.HasPrefix(pin.Commit, strings.ToLower(pin.Ref)) {
		f.note("it is fixed at a commit; for another, edit %s", f.place("ref"))
		return nil
	}
	url := gitURL(pin)
	tip, err := r.Store.Latest(ctx, source.GitRequest{URL: url, Ref: pin.Ref, Version: pin.Version})
	if err != nil {
		return err
	}
	switch next := at(pin, tip); {
	case pin.Version != "" && tip.Tag != pin.Tag:
		r.latestTag(ctx, f, tip, bounds)
	case tip.Commit == pin.Commit:
	case tip.Tag != "":
		f.MovedTag = true
		f.offer(next, Unversioned, r.dateOf(ctx, next, bounds), bounds)
	case r.sameContent(ctx, f, next):
		f.next = next // For where the pinned commit is gone.
		f.note("the branch has moved, but not this item's files")
	default:
		f.offer(next, Unversioned, r.dateOf(ctx, next, bounds), bounds)
	}
	if source.TagVersion(tip.Tag) != nil {
		if all, err := r.Store.Tags(ctx, url, "*"); err == nil && isLater(all[0].Tag, tip.Tag) && isLater(all[0].Tag, pin.Tag) {
			f.beyond(all[0].Tag)
		}
	}
	return nil
}

// latestTag deals with a range whose highest tag is not the pinned one.
func (r *Resolver) latestTag(ctx context.Context, f *Finding, highest source.Revision, bounds Bounds) {
	tags, _ := r.Store.Tags(ctx, gitURL(f.pin), f.pin.Version) // The highest came from this list.
	if isLater(highest.Tag, f.pin.Tag) {
		best := slices.IndexFunc(tags, func(tag source.Revision) bool {
			step := stepBetween(f.pin.Tag, tag.Tag)
			return isLater(tag.Tag, f.pin.Tag) && bounds.takes(step) && bounds.objection(step, r.dateOf(ctx, at(f.pin, tag), bounds)) == ""
		})
		next := at(f.pin, tags[max(best, 0)])
		f.offer(next, stepBetween(f.pin.Tag, next.Tag), r.dateOf(ctx, next, bounds), bounds)
	}
	switch i := slices.IndexFunc(tags, func(tag source.Revision) bool { return tag.Tag == f.pin.Tag }); {
	case i < 0:
		f.note("tag %s has been deleted", f.pin.Tag)
	case tags[i].Commit == f.pin.Commit:
	case f.State == Newer:
		f.note("tag %s has moved since it was pinned", f.pin.Tag)
	default:
		f.MovedTag = true
		f.offer(at(f.pin, tags[i]), Unversioned, time.Time{}, bounds)
	}
}

// isLater reports whether a tag is a higher version than another, which may be none.
func isLater(tag, other string) bool {
	than := source.TagVersion(other)
	return than == nil || source.TagVersion(tag).GreaterThan(than)
}

func at(pin spec.Pin, revision source.Revision) spec.Pin {
	return spec.Pin{Source: pin.Source, Commit: revision.Commit, Tag: revision.Tag}
}

// gitURL leaves a location that is no URL for the Store to refuse.
func gitURL(pin spec.Pin) string {
	if url, ok := source.GitURL(pin.Location); ok {
		return url
	}
	return pin.Location
}

func (r *Resolver) checkOut(ctx context.Context, pin spec.Pin) (*source.Snapshot, error) {
	snapshot, _, err := r.Store.Git(ctx, source.GitRequest{URL: gitURL(pin), Commit: pin.Commit})
	return snapshot, err
}

// dateOf costs a shallow fetch, so it is zero unless the bounds ask for it.
func (r *Resolver) dateOf(ctx context.Context, pin spec.Pin, bounds Bounds) time.Time {
	if bounds.NeedDates() {
		if snapshot, err := r.checkOut(ctx, pin); err == nil {
			return snapshot.Committed
		}
	}
	return time.Time{}
}

// sameContent reports whether the next commit is known to hold the pinned files.
func (r *Resolver) sameContent(ctx context.Context, f *Finding, next spec.Pin) bool {
	digest := r.digestAt(ctx, f.Address, next)
	if digest == "" || f.pin.Digest != "" {
		return digest != "" && digest == f.pin.Digest
	}
	return digest == r.digestAt(ctx, f.Address, f.pin)
}

// digestAt covers an item's files at a commit. It is "" where they cannot be read.
func (r *Resolver) digestAt(ctx context.Context, address spec.Address, pin spec.Pin) spec.Digest {
	snapshot, err := r.checkOut(ctx, pin)
	if err != nil {
		return ""
	}
	if !isFolder(address.Kind()) {
		data, err := snapshot.ReadFile(pin.Path, maxText)
		if err != nil {
			return ""
		}
		return spec.DigestText(data)
	}
	folder := pin.Path
	if address.Kind() == spec.KindPackage {
		// A package's manifest may take members from anywhere in its repository.
		p := &parent{task: &task{Declaration: &spec.Declaration{Address: address}}, content: content{Snapshot: snapshot, path: folder}}
		documents, _ := p.documents()
		if slices.ContainsFunc(documents, func(d spec.Document) bool { return bytes.Contains(d.Data, []byte("..")) }) {
			folder = ""
		}
	}
	files, err := snapshot.Tree(folder, source.RemoteLimits)
	if err != nil {
		return ""
	}
	return files.Digest()
}
