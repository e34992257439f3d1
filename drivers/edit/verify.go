package edit

import (
	"bytes"
	"slices"
)

// comparison checks an edited file against the original, without relying on
// anything that the editor worked out.
type comparison struct{ before, after *Document }

// holds reports whether is equals was with c applied. Nil is an absent key.
func (v comparison) holds(was, is *node, c *change) bool {
	switch c.kind {
	case changeRemove:
		return is == nil
	case changeValue:
		return is != nil && v.after.identity(is) == identity(c.value)
	case changeMembers:
		want := slices.DeleteFunc(v.before.identities(was), c.drops)
		for _, member := range c.missing(want) {
			want = append(want, identity(member))
		}
		return (is == nil || is.kind == list) && slices.Equal(want, v.after.identities(is))
	}
	if is != nil && is.kind != object {
		return false
	}
	if !slices.EqualFunc(untouched(v.before.kids(was), c), untouched(v.after.kids(is), c), v.same) {
		return false
	}
	for _, kid := range c.kids {
		a, b := named(was, kid.name), named(is, kid.name)
		if b != nil && b.twice > 0 || !v.holds(a, b, kid) {
			return false
		}
	}
	return true
}

func (v comparison) same(a, b *node) bool {
	if a.name != b.name {
		return false
	}
	if a.form == inline && b.form == inline && bytes.Equal(v.before.src[a.start:a.end], v.after.src[b.start:b.end]) {
		return true
	}
	if a.form != inline && a.kind == b.kind && a.form == b.form && slices.EqualFunc(a.kids, b.kids, v.same) {
		return true
	}
	return v.before.identity(a) == v.after.identity(b)
}

func untouched(kids []*node, c *change) []*node {
	return slices.DeleteFunc(slices.Clone(kids), func(n *node) bool { return c.byName[n.name] != nil })
}

func named(n *node, name string) *node {
	if n == nil {
		return nil
	}
	return n.byName[name]
}
