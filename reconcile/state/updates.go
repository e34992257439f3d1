package state

import (
	"time"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/spec"
)

const (
	updatesFile = "updates.json"
	trialsFile  = "trials.json"
)

// Updates is what the scheduled checks have found. It is zero before the first.
type Updates struct {
	Checked time.Time `json:"checked,omitzero"`
	Next    time.Time `json:"next,omitzero"`
	// Failures counts the checks in a row that failed, wholly or for some source.
	Failures int `json:"failures"`
	// Error is why the last check failed as a whole.
	Error string `json:"error,omitempty"`
	// Newer is what waits to be taken, and Updated what the last check took.
	Newer   []Update `json:"newer"`
	Updated []Update `json:"updated"`
	Failed  []Update `json:"failed"`
	// RolledBack lists the versions that are not tried again. Each stays until its pin moves.
	RolledBack []Update `json:"rolled_back"`
}

// Update is one pin's way from one revision to another.
type Update struct {
	Address  spec.Address `json:"address"`
	From     string       `json:"from"`
	To       string       `json:"to,omitempty"`
	Reason   string       `json:"reason,omitempty"`
	Personal bool         `json:"personal,omitempty"`
	// Revision is that of the pin in the lock, by which a finding is known to be out of date.
	Revision string `json:"revision"`
}

// Schedule is the results, with the block that they were found under.
type Schedule struct {
	versioned
	Block spec.Updates `json:"block"`
	Updates
}

// Schedule reads what the scheduled checks have left.
func (s Store) Schedule() (*Schedule, error) {
	schedule := &Schedule{}
	_, err := s.read(new(disk.Tracker), updatesFile, schedule)
	return schedule, err
}

// SaveSchedule replaces it.
func (s Store) SaveSchedule(schedule *Schedule) error {
	schedule.Format = Format
	return s.write(new(disk.Tracker), updatesFile, encode(schedule))
}

// Trial is the automatic update of one block of the manifest. It is stored from
// before it is applied until it has passed its probe or gone back.
type Trial struct {
	Updates []Update `json:"updates"`
	Before  Pins     `json:"before"`
	After   Pins     `json:"after"`
	// Healthy lists the block's servers that passed their probe before.
	Healthy []spec.Address `json:"healthy"`
}

// Pins is one block's part of the two locks.
type Pins struct {
	Shared map[spec.Address]spec.Pin `json:"shared,omitempty"`
	Local  map[spec.Address]spec.Pin `json:"local,omitempty"`
}

type storedTrials struct {
	versioned
	Blocks map[spec.Address]*Trial `json:"blocks"`
}

// Trials gives the updates that have no verdict yet, by block.
func (s Store) Trials() (map[spec.Address]*Trial, error) {
	var stored storedTrials
	_, err := s.read(new(disk.Tracker), trialsFile, &stored)
	return stored.Blocks, err
}

// SaveTrials replaces them.
func (s Store) SaveTrials(blocks map[spec.Address]*Trial) error {
	var data []byte
	if len(blocks) > 0 {
		data = encode(storedTrials{versioned{Format}, blocks})
	}
	return s.write(new(disk.Tracker), trialsFile, data)
}
