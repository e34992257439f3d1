package app

import (
	"testing"

	"github.com/loadout/loadout/spec"
)

func TestEveryKindHasARow(t *testing.T) {
	for _, kind := range spec.Kinds {
		row, listed := kinds[kind]
		if !listed || (row.render != nil) != kind.HasPlaces() || (row.spots != nil) != kind.HasPlaces() {
			t.Errorf("the row of %s is missing, or disagrees with spec on whether the kind has places", kind)
		}
	}
}
