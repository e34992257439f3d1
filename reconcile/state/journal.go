package state

import (
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/plan"
)

const journalFile = "journal.json"

// Journal is what an apply is about to write. It outlives only an apply that
// was interrupted, and then tells the next one that those writes are ours.
type Journal struct {
	versioned
	// Dir is the manifest's folder.
	Dir     string        `json:"dir,omitempty"`
	Records []plan.Record `json:"records"`
	Traces
	// Staged lists the temporary files and folders, by real path.
	Staged []string `json:"staged"`
}

// Journal reads the journal of an interrupted apply, and gives nil where there is none.
func (s Store) Journal(files *disk.Tracker) (*Journal, error) {
	journal := &Journal{}
	if data, err := s.read(files, journalFile, journal); data == nil {
		return nil, err
	}
	if m, moved := moveBetween(journal.Dir, s.folder); moved {
		m.records(journal.Records)
		m.traces(&journal.Traces)
		m.paths(journal.Staged)
	}
	return journal, nil
}

// SaveJournal replaces the journal, or removes it where journal is nil.
func (s Store) SaveJournal(files *disk.Tracker, journal *Journal) error {
	if journal == nil {
		return s.write(files, journalFile, nil)
	}
	journal.Format = Format
	return s.write(files, journalFile, encode(journal))
}
