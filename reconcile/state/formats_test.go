package state

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/loadout/loadout/drivers/disk"
)

// The fixtures are never edited: a change that fails here needs a new format and a migration.
func TestEveryStoredFileOpensWhole(t *testing.T) {
	store := Store{Dir: "../testdata/format1"}
	for name, value := range map[string]stored{
		"state/" + inventoryFile: &Inventory{}, "state/" + definitionsFile: &Definitions{}, "state/" + journalFile: &Journal{},
		"state/" + generationFile(1): &Snapshot{},
		"optional/" + trustFile:      &trust{}, "optional/" + toolsFile: &Tools{}, "optional/" + followingFile: &Following{},
		"optional/" + importsFile: &imports{}, "optional/" + updatesFile: &Schedule{}, "optional/" + trialsFile: &storedTrials{},
		"optional/" + watchFile: &storedWatch{}, "optional/" + environmentFile: &environment{},
	} {
		data, err := store.read(new(disk.Tracker), name, value)
		if err != nil || data == nil {
			t.Fatalf("%s is missing or does not open: %v", name, err)
		}
		var before, after any
		if json.Unmarshal(data, &before) != nil || json.Unmarshal(encode(value), &after) != nil {
			t.Fatalf("%s is not JSON", name)
		}
		if diff := cmp.Diff(before, after); diff != "" {
			t.Errorf("%s lost something on opening:\n%s", name, diff)
		}
	}
}
