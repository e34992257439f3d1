package app

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/loadout/loadout/drivers/edit"
	"github.com/loadout/loadout/spec"
)

// Trusts reports whether an app's record, the parsed trust.File, trusts dir or
// a folder above it.
func Trusts(trust spec.Trust, record *edit.Document, dir string) bool {
	for ; ; dir = filepath.Dir(dir) {
		// On Windows some apps write forward slashes.
		if trustsExactly(trust, record, dir) || trustsExactly(trust, record, filepath.ToSlash(dir)) {
			return true
		}
		if dir == filepath.Dir(dir) {
			return false
		}
	}
}

func trustsExactly(trust spec.Trust, record *edit.Document, dir string) bool {
	words := append(slices.Clone(trust.Key), trust.Value)
	words[slices.Index(words, "DIR")] = dir
	key, want := words[:len(words)-1], words[len(words)-1]
	value, _, _ := record.Get(key...)
	if list, ok := value.([]any); ok {
		return slices.Contains(list, any(want))
	}
	return fmt.Sprint(value) == want
}
