package catalog_test

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/loadout/loadout/catalog"
	"github.com/loadout/loadout/spec"
)

func TestEveryEntryIsComplete(t *testing.T) {
	if len(catalog.Entries().Items) == 0 {
		t.Fatal("the catalog is empty")
	}
	for _, entry := range catalog.Entries().Items {
		if entry.Listing.Summary == "" {
			t.Errorf("%s has no summary", entry.Address)
		}
		kind := entry.Address.Kind()
		if kind == spec.KindServer {
			continue
		}
		path := catalog.Path(kind, entry.Address.Name(), catalog.Revision(entry))
		if kind == spec.KindSkill {
			path += "/SKILL.md"
		}
		if data, err := fs.ReadFile(catalog.Files, path); len(data) == 0 {
			t.Errorf("%s has no content: %v", entry.Address, err)
		}
	}
}

func TestFindSuggestsANearName(t *testing.T) {
	if _, err := catalog.Find(spec.KindServer, "memroy"); err == nil || !strings.Contains(err.Error(), `Did you mean "memory"?`) {
		t.Errorf("got %v", err)
	}
}
