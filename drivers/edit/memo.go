package edit

import (
	"encoding/json"
	"strings"
)

// Memo records what was there, but empty, before Apply added to it, so that a
// later Apply leaves it as it was. It holds only key paths and whitespace, and
// is nil when there is nothing to remember. Store it per file, as it is.
type Memo map[string]string

// A key of a Memo is one of these facts, followed by a path as a JSON list.
const (
	wasBlank   = "blank"   // the file had no entries; holds the line break that we added
	wasEmpty   = "empty"   // an object or list had no members; holds its whitespace
	wasKeyless = "keyless" // a TOML header had no keys under it
)

func memoKey(fact string, n *node) string {
	var parts []string
	for _, name := range n.pathFrom(nil) {
		parts = append(parts, quote(name))
	}
	return fact + "[" + strings.Join(parts, ",") + "]"
}

func (m Memo) note(fact string, n *node, space string) { m[memoKey(fact, n)] = space }

func (m Memo) recall(fact string, n *node) (space string, ok bool) {
	space, ok = m[memoKey(fact, n)]
	return space, ok
}

// current returns the facts that still matter: those about something that is
// in d and is not empty again.
func (m Memo) current(d *Document) Memo {
	var next Memo
	for key, space := range m {
		fact, rest, _ := strings.Cut(key, "[")
		var path []string
		if json.Unmarshal([]byte("["+rest), &path) != nil {
			continue
		}
		n, _ := d.find(path)
		if len(d.kids(n)) == 0 || fact == wasKeyless && len(n.items) == 0 {
			continue
		}
		if next == nil {
			next = Memo{}
		}
		next[key] = space
	}
	return next
}
