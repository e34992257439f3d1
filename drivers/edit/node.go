package edit

import (
	"slices"
	"sync"
)

type kind uint8

const (
	scalar kind = iota
	object
	list
)

// form is how a value is written down.
type form uint8

const (
	inline   form = iota // in one piece: a scalar, {...} or [...]
	bare                 // a root without brackets
	header               // TOML: a [table], or one [[table]] of a list
	implied              // TOML: named only by the headers below it
	dotted               // TOML: named by dotted keys
	sections             // TOML: a list of [[tables]]
)

// node is a value and its place in the file. Nodes form two trees, since TOML can scatter one table
// over a file: parent and kids say what the file means, and home and items say where each value is written.
type node struct {
	kind  kind
	form  form
	name  string
	value any // a TOML or Markdown scalar; JSON is decoded on demand

	parent *node
	kids   []*node
	byName map[string]*node
	twice  int // where the key is repeated, or 0

	home  *node   // the brackets or the section in which it is written
	items []*node // what is written in it
	last  *node   // the last item with this dotted prefix

	from       int // start of the key, or of the value if it has none
	keyEnd     int
	start, end int // the value, or the header of a section
	comma      int // the comma after it, or 0

	indexed, counted sync.Once
}

func (n *node) adopt(kid *node) {
	kid.parent = n
	n.kids = append(n.kids, kid)
	if n.kind != object {
		return
	}
	if first := n.byName[kid.name]; first != nil {
		first.twice = kid.from
		return
	}
	if n.byName == nil {
		n.byName = map[string]*node{}
	}
	n.byName[kid.name] = kid
}

func (n *node) hold(item *node) {
	item.home = n
	n.items = append(n.items, item)
}

// pathFrom returns the keys that lead from an ancestor to n; nil is the root.
func (n *node) pathFrom(ancestor *node) []string {
	var path []string
	for ; n != ancestor && n.parent != nil; n = n.parent {
		path = append(path, n.name)
	}
	slices.Reverse(path)
	return path
}

// kids returns the members of n, which may be nil. In JSON it reads them on
// first use, so only the objects along asked paths ever get nodes.
func (d *Document) kids(n *node) []*node {
	if n == nil {
		return nil
	}
	if d.format == JSON && n.form == inline && n.kind != scalar {
		n.indexed.Do(func() { d.indexJSON(n) })
	}
	return n.kids
}

func (d *Document) child(n *node, name string) (*node, error) {
	if n.kind != object {
		noun := "an object"
		if d.format == TOML {
			noun = "a table"
		}
		return nil, errorAt(d.src, n.from, "%s is not %s", dottedKey(n.pathFrom(nil)), noun)
	}
	d.kids(n)
	if err := d.tooMany(); err != nil {
		return nil, err
	}
	kid := n.byName[name]
	if kid != nil && kid.twice > 0 {
		return nil, errorAt(d.src, kid.twice, "the key %s appears twice", dottedKey(kid.pathFrom(nil)))
	}
	return kid, nil
}

func (d *Document) find(key []string) (n *node, err error) {
	n = d.root
	for _, name := range key {
		n, err = d.child(n, name)
		if n == nil {
			break
		}
	}
	return n, err
}

func (d *Document) plain(n *node) any {
	switch {
	case d.format == JSON && n.form == inline:
		n.counted.Do(func() {
			s := scanner{src: d.src}
			s.value(n.start, 0)
			d.spend(s.values + (n.end-n.start)/bytesPerValue)
		})
		if d.tooMany() != nil {
			return nil
		}
		value, _ := decodeJSON(d.src, n.start)
		return value
	case n.kind == object:
		out := make(map[string]any, len(n.kids))
		for _, kid := range n.kids {
			out[kid.name] = d.plain(kid)
		}
		return out
	case n.kind == list:
		out := make([]any, len(n.kids))
		for i, kid := range n.kids {
			out[i] = d.plain(kid)
		}
		return out
	}
	return n.value
}

func (d *Document) identity(n *node) string { return identity(d.plain(n)) }

func (d *Document) identities(n *node) (ids []string) {
	for _, kid := range d.kids(n) {
		ids = append(ids, d.identity(kid))
	}
	return ids
}
