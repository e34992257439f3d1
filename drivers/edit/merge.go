package edit

import (
	"fmt"
	"sort"

	"github.com/loadout/loadout/spec"
)

// MergeError reports a file in which git has left a conflict, where that makes
// the file unreadable or surrounds a region.
type MergeError struct{ Line int }

func (e *MergeError) Error() string {
	return fmt.Sprintf("%d: git has left merge markers in it", e.Line)
}

// Unmerged reports whether git has left a conflict in a text.
func Unmerged(text []byte) bool { return mergeError(text) != nil }

func mergeError(src []byte) error {
	for start := range spec.Conflicts(src) {
		return &MergeError{lineOf(src, start)}
	}
	return nil
}

// unmergedRegions finds a conflict around whole regions. Markdown reads well
// with one, and any other may be an example.
func (d *Document) unmergedRegions() error {
	regions := d.root.kids
	before := func(at int) int { return sort.Search(len(regions), func(i int) bool { return regions[i].from > at }) }
	outside := func(at int) bool { return before(at) == 0 || regions[before(at)-1].end < at }
	for start, end := range spec.Conflicts(d.src) {
		if before(start) < before(end) && outside(start) && outside(end) {
			return &MergeError{lineOf(d.src, start)}
		}
	}
	return nil
}
