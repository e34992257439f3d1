package state

import (
	"cmp"
	"errors"
	"fmt"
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
	Items    []*spec.Item   `json:"-"`
	// StoredItems is Items as they are in the file.
	StoredItems []*storedItem   `json:"items"`
	Taken       []plan.Takeover `json:"taken,omitempty"`
}

// ManifestFile is one file of a manifest.
type ManifestFile struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

func generationFile(number int) string {
	return filepath.Join(historyDir, strconv.Itoa(number)+".json")
}

// History is the generations that are kept of one manifest.
type History struct{ store Store }

// History gives the manifest's generations.
func (s Store) History() History { return History{s} }

// Numbers lists the generations that are kept, oldest first.
func (h History) Numbers() []int {
	entries, _ := os.ReadDir(filepath.Join(h.store.Dir, historyDir)) // There is none before the first apply.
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
func (h History) Snapshot(number int) (*Snapshot, error) {
	snapshot := &Snapshot{}
	err := h.read(number, snapshot)
	snapshot.Items = convert(snapshot.StoredItems, loadItem)
	if m, moved := moveBetween(snapshot.Dir, h.store.folder); moved && err == nil {
		m.items(snapshot.Items)
		for i := range snapshot.Taken {
			m.record(&snapshot.Taken[i].Record)
		}
	}
	return snapshot, err
}

// TakeoversSince lists the takeovers after a generation that no rollback has undone, oldest first.
func (h History) TakeoversSince(generation int) (standing []plan.Takeover, _ error) {
	for _, number := range h.Numbers() {
		if number <= generation {
			continue
		}
		snapshot, err := h.Snapshot(number)
		if err != nil {
			return nil, err
		}
		for _, takeover := range snapshot.Taken {
			if !takeover.Undone {
				standing = append(standing, takeover)
				continue
			}
			slot := takeover.Slot.String()
			standing = slices.DeleteFunc(standing, func(t plan.Takeover) bool { return t.Slot.String() == slot })
		}
	}
	return standing, nil
}

// Previous is the generation that a plain rollback goes to: the one before the
// last, or before the one that the last rolled back to.
func (h History) Previous() (int, error) {
	inventory, err := h.store.Inventory(new(disk.Tracker))
	numbers := h.Numbers()
	if err != nil || len(numbers) == 0 {
		return 0, cmp.Or(err, errors.New("nothing has been applied here, so there is nothing to roll back"))
	}
	current := cmp.Or(inventory.RolledBack.To, numbers[len(numbers)-1])
	if i, _ := slices.BinarySearch(numbers, current); i > 0 {
		return numbers[i-1], nil
	}
	return 0, fmt.Errorf("generation %d is the oldest that is kept; loadout destroy removes everything", current)
}

// Summaries sums up every generation, oldest first.
func (h History) Summaries() ([]Generation, error) {
	history := []Generation{}
	for _, number := range h.Numbers() {
		var summary struct {
			versioned
			Generation
		}
		if err := h.read(number, &summary); err != nil {
			return nil, err
		}
		history = append(history, summary.Generation)
	}
	return history, nil
}

func (h History) read(number int, value stored) error {
	data, err := h.store.read(new(disk.Tracker), generationFile(number), value)
	if data == nil && err == nil {
		return fmt.Errorf("there is no generation %d; loadout history lists them", number)
	}
	return err
}

// Add stores a generation, and reports whether that pushed an old one out.
func (h History) Add(snapshot *Snapshot) (dropped bool, err error) {
	snapshot.Format, snapshot.StoredItems = Format, convert(snapshot.Items, storeItem)
	path := filepath.Join(h.store.Dir, generationFile(snapshot.Number))
	if err := disk.Replace(path, encode(snapshot), true); err != nil {
		return false, err
	}
	numbers := h.Numbers()
	for _, old := range numbers[:max(0, len(numbers)-KeptGenerations)] {
		dropped = os.Remove(filepath.Join(h.store.Dir, generationFile(old))) == nil
	}
	return dropped, nil
}
