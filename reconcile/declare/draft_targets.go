package declare

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/target"
	"github.com/loadout/loadout/spec"
)

// Place says where an edit counts.
type Place struct {
	// Here is a folder whose workspace alone is meant. Empty is wherever the manifest reaches.
	Here string
	// Local puts the edit in the local manifest.
	Local bool
}

// Edit is one thing that remove, enable or disable did to a file.
type Edit struct {
	Address spec.Address `json:"address"`
	// Action is remove, enable or disable.
	Action string `json:"action"`
	File   string `json:"file"`
	// Workspace is set where a workspace's off list changed.
	Workspace string `json:"workspace,omitempty"`
	Detail    string `json:"detail"`
}

// Edited is what remove, enable or disable did.
type Edited struct {
	Format int `json:"format"`
	// Dir is the manifest's folder.
	Dir   string `json:"dir"`
	User  bool   `json:"user"`
	Edits []Edit `json:"edits"`
	// Notes name what needed no edit, and what still stands in the way.
	Notes []string `json:"notes"`
}

func (e *Edited) note(format string, args ...any) {
	e.Notes = append(e.Notes, fmt.Sprintf(format, args...))
}

// each resolves all that was typed, and only then edits each target, once.
func (d *Draft) each(typed []string, place Place, edit func(spec.Address, Place, *Edited) error) (Edited, error) {
	edited := Edited{Format: 1, Dir: d.r.Dir, User: d.r.AtUserLevel(), Edits: []Edit{}, Notes: []string{}}
	var err error
	if place.Local {
		_, err = d.editor(spec.LocalFile)
	}
	if place.Here != "" && err == nil {
		place.Here, err = disk.RealDir(place.Here)
	}
	if err != nil {
		return edited, err
	}
	known := d.Targets(place.Here)
	var targets []spec.Address
	for _, text := range typed {
		target := spec.OffTarget(text)
		if _, isFile := target.File(); !isFile {
			// A name that this manifest declares means its own item, whatever others have.
			if target, err = spec.FindAddress(text, d.named(text, known)); err != nil {
				return edited, err
			}
		}
		if !slices.Contains(targets, target) {
			targets = append(targets, target)
		}
	}
	for _, target := range targets {
		if err := edit(target, place, &edited); err != nil {
			return edited, err
		}
	}
	return edited, nil
}

// named lists the manifest's own items of a name, or else all of known.
func (d *Draft) named(name string, known []spec.Address) []spec.Address {
	var own []spec.Address
	for _, kind := range spec.Kinds {
		if d.files(kind.Address(name)) != nil {
			own = append(own, kind.Address(name))
		}
	}
	if own == nil {
		return known
	}
	return own
}

// Targets lists what can be switched on or off: all that the manifest declares,
// switches off or last applied, and the same of the other manifest that reaches here.
func (d *Draft) Targets(here string) []spec.Address {
	targets := slices.AppendSeq(d.Brought(), maps.Keys(d.off))
	if other := d.other(here); other != nil {
		targets = append(targets, other.Brought()...)
	}
	slices.Sort(targets)
	return slices.Compact(targets)
}

// Brought lists the declared items, and those that only the last apply knows, such as a package's members.
func (d *Draft) Brought() []spec.Address {
	var addresses []spec.Address
	for _, item := range d.items {
		addresses = append(addresses, item.address)
	}
	// Damaged state is reported by plan and apply, and must not stop an edit.
	if inventory, err := d.r.Store().Inventory(new(disk.Tracker)); err == nil {
		for _, item := range inventory.Items {
			addresses = append(addresses, item.Address)
		}
	}
	return addresses
}

// other is the user manifest for a project, and for the user manifest the
// project at here. It is nil where there is none that can be read.
func (d *Draft) other(here string) *Draft {
	r, err := target.User(d.r.Host)
	if d.r.AtUserLevel() && here == "" {
		return nil
	} else if d.r.AtUserLevel() {
		r, err = target.Find(d.r.Host, here)
	}
	if err != nil || r.Dir == d.r.Dir {
		return nil
	}
	other, opened := d.others[r.Dir]
	if !opened {
		other, _ = Open(r) // Its faults are reported to whoever works on it.
		d.others[r.Dir] = other
	}
	return other
}

// onlyUsers reports whether a project has an address from the user manifest alone.
func (d *Draft) onlyUsers(address spec.Address) bool {
	other := d.other("")
	return other != nil && d.files(address) == nil && slices.Contains(other.Brought(), address) && !slices.Contains(d.Brought(), address)
}

// Run makes the edit in a manifest, and writes the result.
func (e Editing) Run(r *target.Target, typed []string, place Place) (Edited, error) {
	for attempt := 1; ; attempt++ {
		d, err := Open(r)
		if err != nil {
			return Edited{}, err
		}
		edited, err := e(d, typed, place)
		if err == nil && len(edited.Edits) > 0 {
			err = d.Commit()
		}
		// These edits mean the same on the newer text.
		if !errors.Is(err, ErrStale) || attempt == maxAttempts {
			return edited, err
		}
	}
}

const maxAttempts = 10

// Editing is one of a draft's Withdraw, Enable and Disable.
type Editing func(d *Draft, typed []string, place Place) (Edited, error)
