package spec

import (
	"bytes"
	"fmt"
	"slices"
)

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
	if slices.Sort(disputed); len(disputed) > 0 {
		return nil, fmt.Errorf("%s:%d: the two sides of a merge pin %s differently; keep one side of those lines, then run loadout apply, or first loadout update %s for the newest",
			document.Name, markerLine(document.Data, disputed[0]), Join(disputed, ", "), Join(disputed, " "))
	}
	return lock, nil
}

// markerLine is the line of the conflict that holds an item's first line, or else of the next one.
func markerLine(data []byte, address Address) int {
	header := []byte(string(address.Kind()) + " " + Quote(address.Name()))
	number, opened, reached := 0, 0, false
	for line := range bytes.Lines(data) {
		switch number++; {
		case bytes.HasPrefix(line, []byte("<<<<<<<")):
			opened = number
		case bytes.HasPrefix(line, []byte(">>>>>>>")):
			opened = 0
		}
		if reached = reached || bytes.HasPrefix(line, header); reached && opened > 0 {
			return opened
		}
	}
	return 1
}

// sides splits a file with merge markers into the two versions it stands for.
func sides(data []byte) (ours, theirs []byte) {
	inOurs, inTheirs := true, true
	for line := range bytes.Lines(data) {
		switch string(line[:min(len(line), 7)]) {
		case "<<<<<<<":
			inOurs, inTheirs = true, false
		case "|||||||":
			inOurs, inTheirs = false, false
		case "=======":
			inOurs, inTheirs = false, true
		case ">>>>>>>":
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
