package approve

import (
	"cmp"
	"encoding/json"

	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

// review is what one server offers, on its way into the record.
type review struct {
	server  string
	pin     spec.Digest
	offered map[string]state.ToolVersion

	// These are the outcome, and are set under Book.writing.
	settled bool
	known   *state.ServerTools
	err     error
}

// Review pins the tools that are new, and names those whose definition has
// changed although the server's pin has not. After an error all are withheld.
// mask hides the server's secrets in what is stored.
func (b *Book) Review(
	name string, server *spec.Server, tools []json.RawMessage, mask func(json.RawMessage) json.RawMessage,
) (withheld map[string]bool, err error) {
	r := &review{server: name, pin: pinOf(server), offered: map[string]state.ToolVersion{}}
	withheld = map[string]bool{}
	for _, definition := range tools {
		tool, version := versionOf(definition)
		if first, seen := r.offered[tool]; !seen {
			r.offered[tool] = version
		} else if first.Digest != version.Digest {
			withheld[tool] = true
		}
	}
	var all *state.Tools
	if all, r.err = b.current(); r.err == nil {
		r.known = all.Servers[name]
	}
	if r.err == nil && !agrees(r.known, r.pin, r.offered) {
		for tool, version := range r.offered {
			version.Text = mask(version.Text)
			r.offered[tool] = version
		}
		b.record(r)
	}
	for tool := range r.offered {
		if r.err != nil || r.known.Tools[tool].Changed.Digest != "" {
			withheld[tool] = true
		}
	}
	return withheld, r.err
}

// record returns once a write, this call's or another's, has settled the review.
func (b *Book) record(r *review) {
	b.mu.Lock()
	b.waiting = append(b.waiting, r)
	b.mu.Unlock()

	b.writing.Lock()
	defer b.writing.Unlock()
	if r.settled {
		return
	}
	b.mu.Lock()
	batch := b.waiting
	b.waiting = nil
	b.mu.Unlock()
	err := b.edit(func(all *state.Tools) error {
		for _, r := range batch {
			r.known = reviewed(all.Servers[r.server], r.pin, r.offered)
			all.Servers[r.server] = r.known
		}
		return nil
	})
	for _, r := range batch {
		r.settled, r.err = true, err
	}
}

// agrees reports whether the record already has the latest version of every tool on offer.
func agrees(known *state.ServerTools, pin spec.Digest, offered map[string]state.ToolVersion) bool {
	if known == nil || known.Pin != pin {
		return false
	}
	for name, version := range offered {
		tool := known.Tools[name]
		if tool == nil || cmp.Or(tool.Changed.Digest, tool.Accepted.Digest) != version.Digest {
			return false
		}
	}
	return true
}

// reviewed keeps tools that are not on offer, so that one cannot come back changed as if it were new.
func reviewed(known *state.ServerTools, pin spec.Digest, offered map[string]state.ToolVersion) *state.ServerTools {
	next := known
	if known == nil || known.Pin != pin {
		next = &state.ServerTools{Pin: pin, Tools: map[string]*state.Tool{}}
	}
	for name, version := range offered {
		switch tool := next.Tools[name]; {
		case tool == nil:
			// A new release keeps what was allowed of the very same definition.
			same := known != nil && known.Tools[name] != nil && known.Tools[name].Accepted.Digest == version.Digest
			next.Tools[name] = &state.Tool{Accepted: version, Allowed: same && known.Tools[name].Allowed}
		case tool.Accepted.Digest == version.Digest:
			tool.Changed = state.ToolVersion{}
		default:
			tool.Changed = version
		}
	}
	return next
}
