// Package resolve turns a manifest and its lock into concrete items, fetching
// what the cache lacks. It writes only to the cache and executes nothing from a
// source.
package resolve

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/loadout/loadout/catalog"
	"github.com/loadout/loadout/catalog/registry"
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/source"
	"github.com/loadout/loadout/spec"
)

// sourcesAtOnce bounds how many sources are asked at the same time.
const sourcesAtOnce = 16

// Resolver resolves one manifest.
type Resolver struct {
	Manifest *spec.Manifest
	// Lock holds the team's pins, and LocalLock those of the local manifest.
	Lock, LocalLock spec.Lock
	// Dir is the manifest's folder. The team's local sources stay inside Boundary,
	// and personal ones inside LocalBoundary, where these are set.
	Dir, Boundary, LocalBoundary string
	Files                        *disk.Tracker
	Store                        *source.Store
	Registry                     *registry.Client
	// Frozen refuses to make a pin.
	Frozen bool
	// Applied holds the items of the last apply. One whose pin has not moved is
	// not fetched until its content is read.
	Applied map[spec.Address]*spec.Item

	mu       sync.Mutex
	problems spec.Problems
}

// Resolve gives one item for each declaration. An item whose source fails has
// its Failure set and keeps its old pin. The error is for faults in the manifest.
func (r *Resolver) Resolve(ctx context.Context) ([]*spec.Item, error) {
	r.problems.Sources = r.Manifest.Sources
	items := make([]*spec.Item, len(r.Manifest.Items))
	bySource := map[string][]int{}
	for i, d := range r.Manifest.Items {
		key := ""
		if d.Source.Scheme() != spec.Local {
			key = d.Source.Location
		}
		bySource[key] = append(bySource[key], i)
	}
	var sources errgroup.Group
	sources.SetLimit(sourcesAtOnce)
	for _, indexes := range bySource {
		sources.Go(func() error {
			var members errgroup.Group
			members.SetLimit(runtime.GOMAXPROCS(0))
			for _, i := range indexes {
				members.Go(func() error {
					items[i] = r.item(ctx, r.Manifest.Items[i])
					return nil
				})
			}
			return members.Wait()
		})
	}
	_ = sources.Wait() // Failures are kept per item.
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return items, r.problems.Err()
}

func (r *Resolver) item(ctx context.Context, d *spec.Declaration) *spec.Item {
	item := &spec.Item{
		Address: d.Address, Declared: spec.Line(d.At), Enabled: d.Enabled, Notes: d.Notes, Apps: d.Apps, Source: d.Source,
	}
	item.Workspaces, item.Personal = d.Workspaces, d.Personal
	if item.Apps == nil {
		item.Apps = slices.Concat(r.Manifest.Apps, r.Manifest.LocalApps)
	}
	old := r.Lock[d.Address].Pin
	if d.Personal {
		old = r.LocalLock[d.Address].Pin
	}
	if d.Team != nil {
		if item.Team = r.item(ctx, d.Team); item.Team.Source == d.Source && item.Team.Pin.Source == d.Source {
			old = item.Team.Pin
		}
		item.Failure = item.Team.Failure
	}
	if sameRevision(old.Source, d.Source) {
		item.Pin = old
	}
	if d.Source.Scheme() == spec.Local {
		item.LocalPath, _ = r.locate(item)
	}
	if !d.Enabled {
		return item
	}
	if err := r.fill(ctx, d, item); err != nil {
		item.Failure, item.Pin = err.Error(), old
	}
	return item
}

// sameRevision reports whether a pin made for one source picks the revision
// that another asks for.
func sameRevision(pinned, declared spec.Source) bool {
	pinned.Path = declared.Path
	return pinned == declared
}

func (r *Resolver) fill(ctx context.Context, d *spec.Declaration, item *spec.Item) error {
	scheme := d.Source.Scheme()
	if pinned := item.Pin.Source == d.Source; scheme != spec.Local && scheme != spec.Inline && !pinned {
		if scheme == spec.Catalog {
			if _, err := catalog.Find(d.Address.Kind(), d.Source.Name()); err != nil {
				r.fault(func(p *spec.Problems) { p.Add(d.Where("source"), "Not in the catalog", "%s", capitalise(err.Error())) })
				return err
			}
		}
		if r.Frozen {
			return errNoPin(d.Source)
		}
		item.Pin.Source, item.Pin.Digest = d.Source, ""
	}
	switch d.Address.Kind() {
	case spec.KindServer:
		return r.server(ctx, d, item)
	case spec.KindSkill:
		return r.skill(ctx, d, item)
	default:
		return r.rule(ctx, d, item)
	}
}

func errNoPin(s spec.Source) error {
	return fmt.Errorf("%s has no pin for %s, and --frozen makes none; run apply without --frozen and commit the lock", spec.LockFile, s)
}

func (r *Resolver) fault(add func(*spec.Problems)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	add(&r.problems)
}

func capitalise(sentence string) string { return string(sentence[0]-'a'+'A') + sentence[1:] }

func refuseHidden(where string, text []byte) error {
	if found, ok := source.Hidden(text); ok {
		return fmt.Errorf("%s:%d: hidden character %U in \"%s\"; remove it from the source", where, found.Line, found.Rune, found.Excerpt)
	}
	return nil
}
