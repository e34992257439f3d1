package resolve

import (
	"context"
	"slices"

	"github.com/loadout/loadout/spec"
)

// Guard may refuse an item, whose Failure the error then is. It is called concurrently.
type Guard interface {
	// Source is asked before a source is fetched or looked up.
	Source(*spec.Item, spec.Source) error
	// Server is asked before a server's package is looked up.
	Server(*spec.Item, spec.Server) error
	// Content is asked once the item is read.
	Content(*spec.Item) error
}

// guarded fills an item that the guard lets through.
func (r *Resolver) guarded(ctx context.Context, t *task) ([]*spec.Item, error) {
	if err := r.ask(t, func(g Guard) error { return g.Source(t.item, t.Source) }); err != nil {
		return nil, err
	}
	members, err := r.fill(ctx, t)
	if err != nil {
		return nil, err
	}
	return members, r.ask(t, func(g Guard) error { return g.Content(t.item) })
}

// ask puts a question to the guard. What is installed and is now being switched
// off is not held up, though the team's version of it must still be resolved.
func (r *Resolver) ask(t *task, question func(Guard) error) error {
	if r.Guard == nil || r.leaving(t) {
		return nil
	}
	return question(r.Guard)
}

func (r *Resolver) leaving(t *task) bool {
	applied, mine := r.Applied[t.Address], r.Manifest.Find(t.item.Outermost())
	if applied == nil || applied.Shared() == nil || mine == nil || t.item.Personal {
		return false
	}
	off := !mine.Enabled || slices.ContainsFunc(r.Manifest.Off, func(o spec.Off) bool {
		return o.Workspace == "" && (o.Target == t.Address || o.Target == mine.Address)
	})
	was := applied.Shared()
	sameServer := was.Server == nil || t.Source.Location != "" || was.Server.Summary() == t.Server.Summary()
	return off && was.Enabled && was.Source == t.item.Source && sameServer
}
