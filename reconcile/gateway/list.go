package gateway

import (
	"encoding/json"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/loadout/loadout/drivers/mcp"
	"github.com/loadout/loadout/reconcile/approve"
)

// kind is one of the lists that a server has.
type kind int

const (
	toolKind kind = iota
	promptKind
	resourceKind
	templateKind
	kindCount
)

// kindWords has the protocol's words for each kind.
var kindWords = [kindCount]struct {
	method     string // the request that lists it
	member     string // the member of the result that holds the items
	capability string // the capability that offers it
	id         string // the member that tells one item from another
}{
	{"tools/list", "tools", "tools", "name"},
	{"prompts/list", "prompts", "prompts", "name"},
	{"resources/list", "resources", "resources", "uri"},
	{"resources/templates/list", "resourceTemplates", "resources", "uriTemplate"},
}

// listedBy gives the kind that a method lists, if it lists any.
func listedBy(method string) (_ kind, ok bool) {
	for k := range kindCount {
		if kindWords[k].method == method {
			return k, true
		}
	}
	return 0, false
}

// listKey names the member that holds a list's items, or is "" for any other method.
func listKey(method string) string {
	if k, ok := listedBy(method); ok {
		return kindWords[k].member
	}
	return ""
}

func (k kind) changed() mcp.Message {
	return mcp.Message{Method: "notifications/" + kindWords[k].capability + "/list_changed"}
}

// entry is a tool, prompt, resource or template.
type entry struct {
	// own is the server's name or URI for it, and shown is the one that apps see.
	own, shown string
	definition json.RawMessage
	// identity is a tool as approvals know it, worked out on first use.
	identity func() approve.Tool
}

// list is what a server listed at one moment. It never changes.
type list struct {
	entries []entry
	index   map[string]int // by the name shown
	// from is the connection that gave the list, or nil for a list that is cached or out of date.
	from     *connection
	withheld map[string]bool
}

// newList keeps the items that apps accept, as one bad item makes some refuse all.
func newList(k kind, prefix string, items []json.RawMessage) (l *list, dropped []string) {
	l = &list{index: map[string]int{}}
	var names []string
	seen := map[string]bool{}
	for _, item := range items {
		name := text(item, kindWords[k].id)
		if name == "" || seen[name] || !wellFormed(k, item) {
			dropped = append(dropped, name)
			continue
		}
		seen[name] = true
		names = append(names, name)
		identity := sync.OnceValue(func() approve.Tool { return approve.Identify(item) })
		l.entries = append(l.entries, entry{own: name, definition: item, identity: identity})
	}
	if prefix != "" && k <= promptKind {
		names = fullNames(prefix, names)
	}
	for i, name := range names {
		l.entries[i].shown, l.index[name] = name, i
	}
	return l, dropped
}

func wellFormed(k kind, item json.RawMessage) bool {
	if !utf8.Valid(item) || text(item, "name") == "" || !shaped(item, '"', "title", "description", "mimeType") ||
		!shaped(item, '{', "annotations", "_meta", "outputSchema") || !shaped(item, '[', "icons", "arguments") {
		return false
	}
	schema := mcp.Lookup(item, "inputSchema")
	return k != toolKind ||
		text(schema, "type") == "object" && shaped(schema, '{', "properties") && shaped(schema, '[', "required")
}

// shaped reports whether each member is absent, null, or opens with this byte.
func shaped(object json.RawMessage, opening byte, names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		value, err := mcp.Member(object, name)
		return err != nil || value != nil && value[0] != opening && value[0] != 'n'
	})
}

// find looks an entry up by the name that apps see. A nil list counts as empty, here and in all.
func (l *list) find(shown string) *entry {
	if l != nil {
		if i, ok := l.index[shown]; ok {
			return &l.entries[i]
		}
	}
	return nil
}

func (l *list) all() []entry {
	if l == nil {
		return nil
	}
	return l.entries
}

func (l *list) definitions() []json.RawMessage {
	definitions := []json.RawMessage{}
	for _, e := range l.all() {
		definitions = append(definitions, e.definition)
	}
	return definitions
}

// renamed is the definition of a tool or prompt as apps get it.
func (e entry) renamed() json.RawMessage {
	if e.shown == e.own {
		return e.definition
	}
	return set(e.definition, "name", mcp.Quote(e.shown))
}
