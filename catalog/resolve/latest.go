package resolve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/loadout/loadout/spec"
)

// Freshness is how a pin compares with its source.
type Freshness string

// The answers. Current means that the manifest allows nothing newer.
const (
	Current Freshness = "current"
	Newer   Freshness = "newer"
	Unknown Freshness = "unknown"
)

// Finding is one pin, and what its source has now.
type Finding struct {
	Address spec.Address `json:"address"`
	State   Freshness    `json:"state"`
	// Current and Latest are revisions, for a person. Latest is "" where it is not known.
	Current string `json:"current"`
	Latest  string `json:"latest"`
	Reason  string `json:"reason"`
	// Failed marks an Unknown that is a fault, unlike a source that is never checked.
	Failed bool `json:"failed,omitempty"`
	// Step and Date describe Latest where it is newer.
	Step Step      `json:"step,omitempty"`
	Date time.Time `json:"date,omitzero"`
	// MovedTag says that the pinned tag is all that is new: it names another commit now.
	MovedTag bool `json:"moved_tag,omitempty"`
	// Beyond is a still newer version, which the manifest does not allow.
	Beyond string `json:"beyond,omitempty"`
	// Held says that Latest is out of bounds, as is every update before it.
	Held bool `json:"held,omitempty"`

	Source   string         `json:"source"`
	Packages []spec.Address `json:"packages,omitempty"`
	// Personal marks a pin of the local lock.
	Personal bool `json:"personal,omitempty"`

	// Unpinned says that the lock has no pin for the source that is declared.
	Unpinned bool `json:"-"`
	// Root is the manifest's block for the item, or for its outermost package.
	Root *spec.Declaration `json:"-"`
	// next lacks what only the content can tell.
	pin, next spec.Pin
	// news is the part of Reason that announces the update.
	news string
}

// Remarks is what remains to be said once the update has been taken.
func (f *Finding) Remarks() string {
	if f.Unpinned {
		return ""
	}
	return strings.Trim(strings.Replace(f.Reason, f.news, "", 1), "; ")
}

// Pins lists the pins of both locks that the manifest still has a use for, and
// each source that lacks one, by address. It reads nothing from any source.
func (r *Resolver) Pins() []*Finding {
	var pins []*Finding
	for _, personal := range []bool{false, true} {
		lock := r.lockOf(personal)
		for _, d := range r.Manifest.Items {
			if d = layer(d, personal); d == nil || d.Source.Scheme() == spec.Local || d.Source.Scheme() == spec.Inline {
				continue
			}
			// An override of other attributes follows the team's pin.
			if pin := lock[d.Address].Pin; d.Team == nil || d.Team.Source != d.Source {
				pins = append(pins, &Finding{
					Address: d.Address, Source: d.Source.String(), Personal: personal, Root: d, pin: pin, Unpinned: pin.Source != d.Source,
				})
			}
		}
		for address, locked := range lock {
			if len(locked.Packages) == 0 || locked.Pin.Location == "" || layer(r.Manifest.Find(address), personal) != nil {
				continue
			}
			if root := layer(r.Manifest.Find(locked.Packages[0]), personal); root != nil {
				pins = append(pins, &Finding{
					Address: address, Source: locked.Pin.String(), Packages: locked.Packages, Personal: personal, Root: root, pin: locked.Pin,
				})
			}
		}
	}
	slices.SortStableFunc(pins, func(a, b *Finding) int { return cmp.Compare(a.Address, b.Address) })
	return pins
}

func (r *Resolver) lockOf(personal bool) spec.Lock {
	if personal {
		return r.LocalLock
	}
	return r.Lock
}

// layer gives an item's block in the local manifest, or the team's, or nil.
func layer(d *spec.Declaration, personal bool) *spec.Declaration {
	switch {
	case d == nil || d.Personal == personal:
		return d
	case personal:
		return nil
	}
	return d.Team
}

// Latest completes what Pins gave, asking all sources at once. A failure is
// that of its Finding alone.
func (r *Resolver) Latest(ctx context.Context, pins []*Finding, bounds Bounds) {
	bySource := map[string][]*Finding{}
	for _, f := range pins {
		bySource[f.pin.Location] = append(bySource[f.pin.Location], f)
	}
	var sources errgroup.Group
	sources.SetLimit(sourcesAtOnce)
	for findings := range maps.Values(bySource) {
		sources.Go(func() error {
			for _, f := range findings {
				f.State, f.Current, f.Latest, f.next = Current, revisionName(f.pin), revisionName(f.pin), f.pin
				if err := r.latest(ctx, f, bounds); err != nil {
					f.unknown(err.Error())
					f.Failed = !f.Unpinned || f.Root.Enabled
				}
			}
			return nil
		})
	}
	_ = sources.Wait() // Failures are kept per item.
}

func (r *Resolver) latest(ctx context.Context, f *Finding, bounds Bounds) error {
	if f.Unpinned {
		return errors.New("the lock has no pin for this source yet; run loadout update " + string(f.Address))
	}
	if r.Guard != nil {
		item := &spec.Item{Address: f.Address, Source: f.pin.Source, Personal: f.Personal}
		if err := cmp.Or(r.Guard.Source(item, f.pin.Source), r.Guard.Source(item, f.pin.From)); err != nil {
			return err
		}
	}
	switch f.pin.Scheme() {
	case spec.Git:
		return r.latestInGit(ctx, f, bounds)
	case spec.Packaged:
		return r.latestRelease(ctx, f, f.pin.Package(), bounds)
	case spec.Catalog:
		return r.latestInCatalog(ctx, f, bounds)
	case spec.Registered:
		return r.latestEntry(ctx, f, bounds)
	case spec.Download:
		f.note("an archive is fixed by its digest; for another, edit %s", f.place("source"))
		return nil
	}
	return fmt.Errorf("this loadout cannot check %s; upgrade loadout", f.pin.Location)
}

// revisionName is a pin in one word.
func revisionName(pin spec.Pin) string {
	name := cmp.Or(pin.Listed, pin.Tag, pin.Revision())
	if name == "" && pin.Definition != nil {
		return "definition " + short(string(pin.Definition.Digest()))
	}
	return name
}

func short(hash string) string { return hash[:min(len(hash), 12)] }

// offer records an update.
func (f *Finding) offer(next spec.Pin, step Step, date time.Time, bounds Bounds) {
	f.State, f.next, f.Latest, f.Step, f.Date = Newer, next, revisionName(next), step, date
	switch {
	case f.MovedTag:
		f.Current, f.Latest = f.pin.Revision(), next.Revision()
		f.news = fmt.Sprintf("tag %s has moved from %s to %s", next.Tag, short(f.pin.Commit), short(next.Commit))
	case f.Latest == f.Current:
		f.news = fmt.Sprintf("a new definition of %s is out", f.Current)
	default:
		f.news = fmt.Sprintf("%s is out, you have %s", f.Latest, f.Current)
	}
	f.note("%s", f.news)
	if objection := bounds.objection(step, date); objection != "" {
		f.Held = true
		f.note("%s", objection)
	}
}

// beyond records a version that the source's ref or version rules out.
func (f *Finding) beyond(version string) {
	attribute, value := "version", f.pin.Version
	if value == "" {
		attribute, value = "ref", f.pin.Ref
	}
	f.Beyond = version
	f.note("%s is out, but %s = %q holds it back; edit %s", version, attribute, value, f.place(attribute))
}

func (f *Finding) unknown(reason string) {
	f.State, f.Latest, f.Reason, f.next = Unknown, "", reason, f.pin
}

func (f *Finding) note(format string, args ...any) {
	f.Reason = strings.TrimPrefix(f.Reason+"; "+fmt.Sprintf(format, args...), "; ")
}

// place is where one of the source's attributes is written.
func (f *Finding) place(attribute string) string {
	if len(f.Packages) > 0 {
		return "it in " + string(f.Packages[len(f.Packages)-1])
	}
	return spec.Line(f.Root.Where(attribute))
}
