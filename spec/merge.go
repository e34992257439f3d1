package spec

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
)

// The lines with which git marks a conflict start with these.
const (
	oursMarker   = "<<<<<<<"
	baseMarker   = "|||||||"
	theirsMarker = "======="
	endMarker    = ">>>>>>>"
)

// Conflicts yields, for each conflict that git has left in a text, the offsets of its first and last markers.
func Conflicts(text []byte) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		opened, at := -1, 0
		for line := range bytes.Lines(text) {
			if bytes.HasPrefix(line, []byte(oursMarker+" ")) {
				opened = at
			} else if opened >= 0 && bytes.HasPrefix(line, []byte(endMarker+" ")) {
				if !yield(opened, at) {
					return
				}
				opened = -1
			}
			at += len(line)
		}
	}
}

// isConflictedLock needs no closing marker, since no line of a sound lock starts like an opening one.
func isConflictedLock(data []byte) bool {
	return bytes.HasPrefix(data, []byte(oursMarker)) || bytes.Contains(data, []byte("\n"+oursMarker))
}

func decodeConflictedLock(document Document) (Lock, error) {
	ours, theirs := sides(document.Data)
	lock, err := DecodeLock(Document{document.Name, ours})
	if err != nil {
		return nil, err
	}
	other, err := DecodeLock(Document{document.Name, theirs})
	if err != nil {
		return nil, err
	}
	var disputed []Address
	for address, item := range other {
		if !lock.merge(address, item) {
			disputed = append(disputed, address)
		}
	}
	slices.Sort(disputed)
	if len(disputed) > 0 {
		return nil, fmt.Errorf("%s:%d: the two sides of a merge pin %s differently; keep one side of those lines, "+
			"then run loadout apply, or first loadout update %s for the newest",
			document.Name, markerLine(document.Data, disputed[0]), Join(disputed, ", "), Join(disputed, " "))
	}
	return lock, nil
}

// markerLine is the line of the conflict that holds an item's first line, or else of the next one.
func markerLine(data []byte, address Address) int {
	header := bytes.Index(data, []byte("\n"+string(address.Kind())+" "+Quote(address.Name())))
	for start, end := range Conflicts(data) {
		if end > header {
			return LineAt(data, start)
		}
	}
	return 1
}

// sides splits a file with merge markers into the two versions it stands for.
func sides(data []byte) (ours, theirs []byte) {
	inOurs, inTheirs := true, true
	for line := range bytes.Lines(data) {
		switch string(line[:min(len(line), len(oursMarker))]) {
		case oursMarker:
			inOurs, inTheirs = true, false
		case baseMarker:
			inOurs, inTheirs = false, false
		case theirsMarker:
			inOurs, inTheirs = false, true
		case endMarker:
			inOurs, inTheirs = true, true
		default:
			if inOurs {
				ours = append(ours, line...)
			}
			if inTheirs {
				theirs = append(theirs, line...)
			}
		}
	}
	return ours, theirs
}
