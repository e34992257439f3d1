package worktree

import (
	"slices"
	"strconv"
	"strings"
)

// Tracks reports whether git tracks the file at a real path, or any file below
// it. Where git cannot be asked, the answer is yes.
func (t *Tree) Tracks(real string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	index := t.index()
	if index == "" {
		return false
	}
	name := t.Relative(real)
	answer, ok := t.answer("tracks\x00"+index+name, func() (string, error) {
		tracked, err := t.tracked()
		_, exact := slices.BinarySearch(tracked, name)
		next, _ := slices.BinarySearch(tracked, name+"/")
		below := next < len(tracked) && strings.HasPrefix(tracked[next], name+"/")
		return strconv.FormatBool(exact || below || name == "."), err
	})
	return !ok || answer == "true"
}

func (t *Tree) list() ([]string, error) {
	out, err := t.output("ls-files", "-z")
	return slices.Sorted(strings.SplitSeq(out, "\x00")), err
}
