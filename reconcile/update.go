package reconcile

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/loadout/loadout/catalog/resolve"
	"github.com/loadout/loadout/catalog/versions"
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/spec"
)

// UpdateRequest is one call of Update.
type UpdateRequest struct {
	// Addresses picks the pins, a package's with those of its members. None picks all.
	Addresses []string
	versions.Bounds
	// PersonalOnly leaves the team's lock alone.
	PersonalOnly bool
}

// UpdateState is what Update did with a pin.
type UpdateState string

// The outcomes. Only with Moved does the lock change.
const (
	Moved UpdateState = "updated"
	// Kept has no update, or is of a kind that is not checked.
	Kept UpdateState = "unchanged"
	// Held has an update that the manifest or the request rules out.
	Held UpdateState = "held"
	// NotMoved could not be asked, or its new content was refused.
	NotMoved UpdateState = "failed"
)

// PinUpdate is what became of one pin.
type PinUpdate struct {
	Address  spec.Address  `json:"address"`
	State    UpdateState   `json:"state"`
	From     string        `json:"from"`
	To       string        `json:"to,omitempty"`
	Step     versions.Step `json:"step,omitempty"`
	Reason   string        `json:"reason"`
	Personal bool          `json:"personal,omitempty"`
}

// Updated is what Update did.
type Updated struct {
	Format int         `json:"format"`
	Items  []PinUpdate `json:"items"`
	// Locks names the files that were written.
	Locks []string `json:"locks"`
}

// Failed reports whether a pin stayed because of a fault.
func (u *Updated) Failed() bool {
	return slices.ContainsFunc(u.Items, func(item PinUpdate) bool { return item.State == NotMoved })
}

// Update moves pins to the newest that the manifest allows. It writes only the
// locks and the cache, so the next plan shows what the new pins change.
func (r *Reconciler) Update(ctx context.Context, request UpdateRequest) (*Updated, error) {
	unlock, err := r.Store().Lock(ctx, r.Progress)
	if err != nil {
		return nil, err
	}
	defer unlock()
	u := r.emptyRun(Options{}, new(disk.Tracker))
	defer u.close()
	resolver, err := u.loadPins(request.Bounds)
	if err != nil {
		return nil, err
	}
	pins := resolver.Pins()
	named, err := u.named(request.Addresses, pins)
	if err != nil {
		return nil, err
	}
	isNamed := func(address spec.Address) bool { return slices.Contains(named, address) }
	pins = slices.DeleteFunc(pins, func(f *versions.Finding) bool {
		return request.PersonalOnly && !f.Personal || named != nil && !isNamed(f.Address) && !slices.ContainsFunc(f.Packages, isNamed)
	})
	resolver.Latest(ctx, pins, request.Bounds)

	updated := &Updated{Format: updatesFormat, Items: make([]PinUpdate, len(pins))}
	var moving []*versions.Finding
	for i, f := range pins {
		var moves bool
		if updated.Items[i], moves = u.judge(f, isNamed(f.Address), request.Bounds); moves {
			moving = append(moving, f)
		}
	}
	moved := resolver.Move(ctx, moving)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for i, f := range pins {
		updated.Items[i].settle(f, moved[f])
	}
	updated.Locks, err = u.writePins(resolver)
	return updated, err
}

// named checks the addresses that were asked for. A name alone will do where only one pin has it.
func (u *run) named(texts []string, pins []*versions.Finding) (named []spec.Address, err error) {
	var known []spec.Address
	for _, f := range pins {
		known = append(append(known, f.Address), f.Packages...)
	}
	slices.Sort(known)
	known = slices.Compact(known)
	for _, text := range texts {
		address := spec.Address(text)
		matches := slices.DeleteFunc(slices.Clone(known), func(a spec.Address) bool { return a != address && a.Name() != text })
		packages := slices.Concat(u.lock.pins[address].Packages, u.localLock.pins[address].Packages)
		switch {
		case len(matches) == 1:
			named = append(named, matches[0])
		case len(matches) > 1:
			return nil, fmt.Errorf("%q could be %s; give the whole address", text, spec.Join(matches, " or "))
		case u.manifest.Find(address) != nil:
			return nil, fmt.Errorf("%s has no pin, since its source is not remote; edit it, then run loadout apply%s", address, u.Flag())
		case len(packages) > 0:
			return nil, fmt.Errorf("%s has no pin of its own; run loadout update%s %s", address, u.Flag(), packages[len(packages)-1])
		default:
			return nil, fmt.Errorf("nothing pinned is named %q; loadout outdated%s lists the pins.%s", text, u.Flag(), spec.Suggest(text, known))
		}
	}
	return named, nil
}

// judge decides whether to try a pin's update, and gives the outcome if it stays.
func (u *run) judge(f *versions.Finding, named bool, bounds versions.Bounds) (stays PinUpdate, moves bool) {
	stays = PinUpdate{Address: f.Address, State: Kept, From: f.Current, Reason: f.Reason, Personal: f.Personal}
	switch {
	// Only apply makes the local lock, because it also hides it from git.
	case f.Unpinned && (bounds.Narrow() || f.Personal && u.localLock.text == nil):
		stays.State, stays.Reason = Held, "it has no pin yet; run loadout apply"+u.Flag()
	case f.Unpinned:
		moves = named || f.Root.Enabled
	case f.Failed:
		stays.State = NotMoved
	case f.Held:
		stays.State = Held
	case f.MovedTag && !named:
		stays.State = Held
		stays.Reason += fmt.Sprintf("; if you trust that, run loadout update%s %s", u.Flag(), f.Address)
	case f.State == versions.Newer:
		// Should it stay all the same, its package has taken it along or dropped it.
		moves, stays.Reason = true, ""
	default:
		// A pin that is asked for by name is repaired if it no longer installs.
		if moves = named && f.State == versions.Current && !bounds.Narrow(); f.Beyond != "" {
			stays.State = Held
		}
	}
	return stays, moves
}

func (p *PinUpdate) settle(f *versions.Finding, moved resolve.Moved) {
	switch {
	case moved.Refusal != "" && f.State == versions.Newer:
		p.State, p.Reason = NotMoved, fmt.Sprintf("it stays at %s, because %s cannot be installed: %s", f.Current, f.Latest, moved.Refusal)
	case moved.Refusal != "":
		p.State, p.Reason = NotMoved, moved.Refusal
	case moved.Done:
		p.State, p.To, p.Step, p.Reason = Moved, moved.To, f.Step, f.Remarks()
		if f.State == versions.Current {
			p.Reason = "the old pin could not be installed"
		}
	}
}

// writePins writes each lock in which a pin differs, provided that what was read still holds.
func (u *run) writePins(resolver *resolve.Resolver) (written []string, err error) {
	var locks []*lockFile
	consider := func(l *lockFile, next spec.Lock) {
		if !maps.EqualFunc(l.pins, next, func(a, b spec.Locked) bool { return a.Pin.Equal(b.Pin) }) {
			l.next, locks = next.Encode(), append(locks, l)
		}
	}
	consider(&u.lock, resolver.Lock)
	consider(&u.localLock, resolver.LocalLock)
	if locks != nil && !u.files.Memory().Holds() {
		return nil, fmt.Errorf("the manifest or its lock changed meanwhile, so nothing was written; run loadout update%s again", u.Flag())
	}
	written = []string{}
	for _, l := range locks {
		path, err := u.lockPath(l)
		if err != nil {
			return written, err
		}
		if err := disk.Rewrite(path, l.next); err != nil {
			return written, fmt.Errorf("%s: %s; make it and its folder writable", l.name, cause(err))
		}
		written = append(written, l.name)
	}
	return written, nil
}
