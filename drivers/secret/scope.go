package secret

import (
	"os"
	"strings"

	"github.com/loadout/loadout/spec"
)

// Scope says whether a value belongs to one project or to the whole machine.
type Scope string

// The scopes. A value of the User's is machine-wide: it serves the user manifest,
// followed repositories, and each project that has none of its own.
const (
	Project Scope = "project"
	User    Scope = "user"
)

// OpenProject gives the store as the project with a state ID sees it.
func OpenProject(host spec.Host, id string) *Store {
	s := Open(host)
	s.prefix = "project/" + id + "/"
	return s
}

// Scope is whose values the store writes.
func (s *Store) Scope() Scope { return s.own("").Scope() }

// Scope is whose value the slot holds.
func (s Slot) Scope() Scope {
	if s.store.prefix != "" && strings.HasPrefix(s.key, s.store.prefix) {
		return Project
	}
	return User
}

func (s *Store) own(key string) Slot { return Slot{s, s.prefix + key} }

// slots gives the slots in which a key is looked for, the project's first.
func (s *Store) slots(key string) []Slot {
	if s.prefix == "" {
		return []Slot{{s, key}}
	}
	return []Slot{s.own(key), {s, key}}
}

// find gives the nearest slot that is in use, or else the store's own. It does not open the keyring.
func (s *Store) find(key string) (_ Slot, found bool) {
	for _, slot := range s.slots(key) {
		if slot.InUse() {
			return slot, true
		}
	}
	return s.own(key), false
}

// InUse reports whether the slot has a value. A record that cannot be read counts,
// so that its fault is reported and no other value stands in for it.
func (s Slot) InUse() bool {
	if _, held := s.store.holding(s.key); held {
		return true
	}
	_, err := os.Stat(s.path(".json"))
	return !os.IsNotExist(err)
}

// hidesFile reports whether a value in this slot would hide a machine-wide one that is kept in a file.
func (s Slot) hidesFile() bool {
	machineWide := Slot{s.store, strings.TrimPrefix(s.key, s.store.prefix)}
	r, _ := readRecord(machineWide.path(".json")) // A damaged record counts as none.
	return r.Place == File
}
