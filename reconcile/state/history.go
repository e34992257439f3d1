package state

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/spec"
)

// KeptGenerations is how many applies can be rolled back to.
const KeptGenerations = 20

const historyDir = "history"

// Generation sums up one apply.
type Generation struct {
	Number int       `json:"number"`
	Time   time.Time `json:"time"`
	// Cause is the command that made it, and Revision what it applied.
	Cause    string `json:"cause"`
	Revision string `json:"revision,omitempty"`
	// Changed lists the items, by what was done to them.
	Changed map[plan.Action][]spec.Address `json:"changed"`
}

// Snapshot is all that it takes to go back to a generation, but for its content.
type Snapshot struct {
	versioned
	Generation
	// Dir is the manifest's folder at the time.
	Dir string `json:"dir,omitempty"`
	// Manifest holds the manifest's files, the main one first, for its apps and scopes.
	Manifest []ManifestFile `json:"manifest"`
	Items    []*spec.Item   `json:"items"`
	Taken    []Takeover     `json:"taken,omitempty"`
}

// Takeover is a slot in which an apply replaced content that was there before loadout.
type Takeover struct {
	plan.Record
	// Backup names the backup that holds the content.
	Backup string `json:"backup,omitempty"`
	// Denied holds the permissions that each file denied to group and others, by its path in the slot.
	Denied map[string]fs.FileMode `json:"denied,omitempty"`
	// Undone marks the opposite: a rollback has given the content back.
	Undone bool `json:"undone,omitempty"`
	// Import lets an apply take the slot over again. It is nil where only --force allowed the takeover.
	Import *Import `json:"import,omitempty"`
}

// ManifestFile is one file of a manifest.
type ManifestFile struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

func generationFile(number int) string {
	return filepath.Join(historyDir, strconv.Itoa(number)+".json")
}

// Generations lists the numbers that are kept, oldest first.
func (s Store) Generations() []int {
	entries, _ := os.ReadDir(filepath.Join(s.Dir, historyDir)) // There is none before the first apply.
	var numbers []int
	for _, entry := range entries {
		if number, err := strconv.Atoi(strings.TrimSuffix(entry.Name(), ".json")); err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers
}

// Snapshot reads one generation.
func (s Store) Snapshot(number int) (*Snapshot, error) {
	snapshot := &Snapshot{}
	err := s.readGeneration(number, snapshot)
	if m, moved := s.movedFrom(snapshot.Dir); moved && err == nil {
		m.items(snapshot.Items)
		for i := range snapshot.Taken {
			m.record(&snapshot.Taken[i].Record)
		}
	}
	return snapshot, err
}

// Takeovers reads those of one generation.
func (s Store) Takeovers(number int) ([]Takeover, error) {
	snapshot, err := s.Snapshot(number)
	return snapshot.Taken, err
}

// History sums up every generation, oldest first.
func (s Store) History() ([]Generation, error) {
	history := []Generation{}
	for _, number := range s.Generations() {
		var summary struct {
			versioned
			Generation
		}
		if err := s.readGeneration(number, &summary); err != nil {
			return nil, err
		}
		history = append(history, summary.Generation)
	}
	return history, nil
}

func (s Store) readGeneration(number int, value stored) error {
	data, err := s.read(new(disk.Tracker), generationFile(number), value)
	if data == nil && err == nil {
		return fmt.Errorf("there is no generation %d; loadout history lists them", number)
	}
	return err
}

// SaveSnapshot adds a generation, and reports whether that pushed an old one out.
func (s Store) SaveSnapshot(snapshot *Snapshot) (dropped bool, err error) {
	snapshot.Format = Format
	if err := disk.Replace(filepath.Join(s.Dir, generationFile(snapshot.Number)), encode(snapshot), true); err != nil {
		return false, err
	}
	numbers := s.Generations()
	for _, old := range numbers[:max(0, len(numbers)-KeptGenerations)] {
		dropped = os.Remove(filepath.Join(s.Dir, generationFile(old))) == nil
	}
	return dropped, nil
}
