// Package resolve turns a manifest and its lock into concrete items, fetching
// what the cache lacks. It writes only to the cache and executes nothing from a
// source.
package resolve

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/loadout/loadout/catalog"
	"github.com/loadout/loadout/catalog/registry"
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/source"
	"github.com/loadout/loadout/spec"
)

// sourcesAtOnce bounds how many sources of one manifest are asked at the same time.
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
	// Followed relaxes that for what takes no network to pin.
	Followed bool
	// Applied holds the items of the last apply. One whose pin has not moved is
	// not fetched until its content is read.
	Applied map[spec.Address]*spec.Item
	// Signers holds further lists of public keys. Where there is one, every archive
	// needs a signature, by a key that is in each list.
	Signers [][]string
	// Guard, if set, may refuse items.
	Guard Guard

	mu       sync.Mutex
	problems spec.Problems
	budget   budget
	// expanded counts the packages that have been opened.
	expanded int
	entries  *registry.Finder
	// trying holds pins that stand in for those of the locks.
	trying map[spec.Address]spec.Pin
	// members holds what each package had, by the team's lock and by the local one.
	members map[bool]*membership
	// checkout reads the team's local sources.
	checkout *source.Checkout
	// index says what git tracks. Its answers decide only what a plan shows, so it has a tracker
	// of its own, and the no-change shortcut does not come to depend on git's index.
	index *source.Checkout
	// approved is what approvals gives, once it is known.
	approved map[approval]bool
	// appliedFiles holds the real paths of the team's source files that this machine has applied.
	appliedFiles func() map[string]bool
}

// task is one declaration on its way to being an item.
type task struct {
	*spec.Declaration
	item *spec.Item
	// in is the package that holds it, or nil.
	in *parent
	// from is where the content is read: the declared source, or the one that a
	// registry or marketplace named for it.
	from spec.Source
	// opened says that a git source or untracked content has been found, so that any later error is about that.
	opened bool
	// inCheckout is the real path of a team's local source, once that has been found.
	inCheckout string
}

// Resolve gives one item for each declaration and each member of a package. An
// item whose source fails has its Failure set and keeps its old pin. The error
// is for faults in the manifest.
func (r *Resolver) Resolve(ctx context.Context) ([]*spec.Item, error) {
	r.problems.Sources = maps.Clone(r.Manifest.Sources)
	items := r.all(ctx, r.Manifest.Items, nil)
	if err := cmp.Or(ctx.Err(), r.budget.err()); err != nil {
		return nil, err
	}
	return r.distinct(items), r.problems.Err()
}

// Each resolves local declarations that are no manifest yet, and so may share
// addresses. It gives their items in order.
func (r *Resolver) Each(ctx context.Context, declarations []*spec.Declaration) ([]*spec.Item, error) {
	items := r.all(ctx, declarations, nil)
	return items, cmp.Or(ctx.Err(), r.budget.err())
}

// all resolves declarations: different sources at once, and one source on as
// many processors as there are.
func (r *Resolver) all(ctx context.Context, declarations []*spec.Declaration, in *parent) []*spec.Item {
	results := make([][]*spec.Item, len(declarations))
	bySource := map[string][]int{}
	for i, d := range declarations {
		key := ""
		if d.Source.Scheme() != spec.Local || d.Address.Kind() == spec.KindPackage {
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
					if r.budget.err() == nil {
						results[i] = r.one(ctx, declarations[i], in)
					}
					return nil
				})
			}
			return members.Wait()
		})
	}
	_ = sources.Wait() // Failures are kept per item.
	return slices.Concat(results...)
}

// one gives a declaration's item and, for a package, all that is in it.
func (r *Resolver) one(ctx context.Context, d *spec.Declaration, in *parent) []*spec.Item {
	t := &task{Declaration: d, in: in, from: d.Source, item: r.newItem(d, in)}
	item := t.item
	item.Concealed = r.conceals(t)
	old := r.Lock[d.Address].Pin
	if pin, ok := r.LocalLock[d.Address]; item.Personal && ok {
		old = pin.Pin
	}
	if pin, ok := r.trying[d.Address]; ok {
		old = pin
	}
	var team []*spec.Item
	if d.Team != nil {
		if team = r.one(ctx, d.Team, nil); team[0].Source == d.Source && team[0].Pin.Source == d.Source {
			old = team[0].Pin
		}
	}
	if sameRevision(old.Source, d.Source) {
		item.Pin = old
	}
	if d.Source.Scheme() == spec.Local {
		item.LocalPath = r.localPath(t)
	}
	var members []*spec.Item
	if d.Enabled {
		var err error
		members, err = r.guarded(ctx, t)
		if d.Address.Kind() != spec.KindPackage || err != nil {
			r.concealUntracked(t, err)
		}
		if err != nil {
			t.fail(err)
			item.Pin = old
		}
	}
	if d.Address.Kind() == spec.KindPackage && (!d.Enabled || item.Failure != "") {
		members = r.formerMembers(item)
		for _, member := range members {
			r.countItem(member)
		}
	}
	r.countItem(item)
	return override(append([]*spec.Item{item}, members...), team)
}

func (r *Resolver) newItem(d *spec.Declaration, in *parent) *spec.Item {
	item := &spec.Item{
		Address: d.Address, Declared: spec.Line(d.At), Enabled: d.Enabled, Notes: d.Notes, Apps: d.Apps, Source: d.Source,
		Workspaces: d.Workspaces, Personal: d.Personal,
	}
	if in != nil {
		in.adopt(item)
	} else if item.Apps == nil {
		item.Apps = slices.Concat(r.Manifest.Apps, r.Manifest.LocalApps)
	}
	return item
}

// override pairs one person's items with the team's of the same address. What
// only the team has is off for this person.
func override(mine, team []*spec.Item) []*spec.Item {
	if team == nil {
		return mine
	}
	index := make(map[spec.Address]int, len(mine))
	for i, item := range slices.Backward(mine) {
		index[item.Address] = i
	}
	for _, shared := range team {
		i, has := index[shared.Address]
		if !has {
			index[shared.Address] = len(mine)
			i, mine = len(mine), append(mine, &spec.Item{
				Address: shared.Address, Declared: mine[0].Declared, Personal: true, Source: shared.Source, Pin: shared.Pin, Packages: shared.Packages,
			})
		}
		if mine[i].Team = shared; mine[i].Failure == "" {
			mine[i].Failure = shared.Failure
		}
	}
	return mine
}

// sameRevision reports whether a pin made for one source picks the revision
// that another asks for.
func sameRevision(pinned, declared spec.Source) bool {
	pinned.Path = declared.Path
	return pinned == declared
}

func (r *Resolver) fill(ctx context.Context, t *task) (members []*spec.Item, err error) {
	scheme, pin := t.Source.Scheme(), &t.item.Pin
	if scheme != spec.Local && scheme != spec.Inline && pin.Source != t.Source {
		if scheme == spec.Catalog {
			if _, err := catalog.Find(t.Address.Kind(), t.Source.Name()); err != nil {
				return nil, cmp.Or(r.fault(t, func(p *spec.Problems) {
					p.Add(t.Where("source"), "Not in the catalog", "%s", capitalise(err.Error()))
				}), err)
			}
		}
		exact := scheme == spec.Catalog || scheme == spec.Packaged && t.Address.Kind() == spec.KindServer
		if r.Frozen && (!r.Followed || !exact) {
			return nil, r.errNoPin(t.Source)
		}
		pin.Source, pin.Digest = t.Source, ""
	}
	if scheme == spec.Registered {
		return r.fromRegistry(ctx, t)
	}
	return r.read(ctx, t)
}

// read completes an item in the way of its kind.
func (r *Resolver) read(ctx context.Context, t *task) (members []*spec.Item, err error) {
	switch t.Address.Kind() {
	case spec.KindPackage:
		return r.unpack(ctx, t)
	case spec.KindServer:
		return nil, r.server(ctx, t)
	case spec.KindSkill:
		return nil, r.skill(ctx, t)
	case spec.KindCommand, spec.KindAgent:
		return nil, r.prompt(ctx, t)
	case spec.KindEditorExtension:
		return nil, nil
	default:
		return nil, r.rule(ctx, t)
	}
}

func (r *Resolver) errNoPin(s spec.Source) error {
	if r.Followed {
		return fmt.Errorf("the repository's %s has no pin for %s; in a clone of it, run loadout update and push the lock", spec.LockFile, s)
	}
	return fmt.Errorf("%s has no pin for %s, and --frozen makes none; run apply without --frozen and commit the lock", spec.LockFile, s)
}

func capitalise(sentence string) string {
	first, size := utf8.DecodeRuneInString(sentence)
	return string(unicode.ToUpper(first)) + sentence[size:]
}
