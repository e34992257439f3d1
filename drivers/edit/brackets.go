package edit

import (
	"slices"
	"strings"
)

// This file edits what stands between brackets: JSON objects and lists, TOML
// inline tables and arrays. An item is added together with the whitespace
// before it and removed together with it, which makes one undo the other.

func (e *editor) rewriteBrackets(n *node) {
	entries := e.added[n]
	if len(n.items) == 0 {
		e.fill(n, entries)
		return
	}
	last := n.items[len(n.items)-1]
	if e.gone[last] && len(entries) > 0 {
		// The first new entry replaces the last item, so that the removal and the addition do not overlap.
		e.gone[last] = false
		e.put(last.from, last.end, e.layoutOf(last).entry(entries[0]))
		entries = entries[1:]
	}
	stays := func(item *node) bool { return !e.gone[item] }
	if !slices.ContainsFunc(n.items, stays) && !e.bracketsCommented(n) {
		space, _ := e.memo.recall(wasEmpty, n)
		e.put(n.start+1, n.end-1, space)
		return
	}
	e.cutItems(n)
	if len(entries) > 0 {
		e.extend(n, last, entries)
	}
}

// past returns the end of an item, with its comma.
func past(item *node) int { return max(item.end, item.comma+1) }

// bracketsCommented reports whether there is a comment in n, outside its items.
func (e *editor) bracketsCommented(n *node) bool {
	at := n.start + 1
	for _, item := range n.items {
		if !isBlank(e.src[at:item.from]) || !e.commaFollows(item) {
			return true
		}
		at = past(item)
	}
	return !isBlank(e.src[at : n.end-1])
}

// commaFollows reports whether no comment parts an item from its comma.
func (e *editor) commaFollows(item *node) bool {
	return item.comma == 0 || isBlank(e.src[item.end:item.comma])
}

// fill adds the first items.
func (e *editor) fill(n *node, entries []entry) {
	l := e.layoutOf(n)
	inner := e.src[n.start+1 : n.end-1]
	if isBlank(inner) {
		e.memo.note(wasEmpty, n, string(inner))
		e.put(n.start+1, n.end-1, l.inside(entries))
		return
	}
	at := n.start + 1
	for i := at; i < n.end-1; i++ {
		if end, _ := skipComment(e.src, i); end > i {
			at, i = end, end-1
		}
	}
	lead := " "
	eol := skipSpaces(e.src, at)
	l.multiline = eolAt(e.src, eol) > 0
	if l.multiline {
		l.indent += l.unit
		at, lead = eol, l.eol+l.indent
	}
	e.put(at, at, joinEntries(l, lead, entries))
}

// extend adds items after the last one and the comments on its line.
func (e *editor) extend(n, last *node, entries []entry) {
	l := e.layoutOf(last)
	at, toEOL := past(last), false
	for !toEOL {
		start := skipSpaces(e.src, at)
		end, line := skipComment(e.src, start)
		if end == start {
			break
		}
		at, toEOL = end, line
	}
	if toEOL && !l.multiline {
		l.multiline, l.indent = true, e.layoutOf(n).indent+l.unit
	}
	lead := l.space()
	if l.multiline {
		lead = l.eol + l.indent
		if eol := skipSpaces(e.src, at); eolAt(e.src, eol) > 0 {
			at = eol
		}
	} else if len(n.items) > 1 && e.src[last.from-1] == ',' {
		lead = ""
	}
	text := joinEntries(l, lead, entries)
	if last.comma > 0 {
		text += ","
	} else {
		e.put(last.end, last.end, ",")
	}
	e.put(at, at, text)
}

func joinEntries(l layout, lead string, entries []entry) string {
	texts := make([]string, len(entries))
	for i, en := range entries {
		texts[i] = lead + l.entry(en)
	}
	return strings.Join(texts, ",")
}

// cutItems removes the items that are gone, in runs that no comment divides.
func (e *editor) cutItems(n *node) {
	var kept *node
	for i := 0; i < len(n.items); i++ {
		item := n.items[i]
		if !e.gone[item] {
			kept = item
			continue
		}
		gap, start := n.start+1, item.from
		if i > 0 {
			gap = past(n.items[i-1])
		}
		for ; i+1 < len(n.items); i++ {
			next := n.items[i+1]
			if !e.gone[next] || !e.commaFollows(item) || !isBlank(e.src[past(item):next.from]) {
				break
			}
			item = next
		}
		end := past(item)
		if !e.commaFollows(item) {
			end = item.end
			e.put(item.comma, item.comma+1, "")
		}
		e.cutRun(n, gap, start, end, kept == nil && i+1 < len(n.items))
	}
	if last := n.items[len(n.items)-1]; kept != nil && kept != last && last.comma == 0 {
		e.put(kept.comma, kept.comma+1, "")
	}
}

// cutRun removes src[start:end] and the whitespace on one side of it. The
// spaces and comments before it start at gap; leading says that the next item takes its
// place as the first.
func (e *editor) cutRun(n *node, gap, start, end int, leading bool) {
	before, after := backOverSpaces(e.src, start), skipSpaces(e.src, end)
	lineBefore := len(trimEOL(e.src[:before]))
	startsLine, endsLine := lineBefore < before, eolAt(e.src, after) > 0
	switch {
	case startsLine && endsLine:
		e.put(lineBefore, after, "")
	case startsLine && after == n.end-1 && !e.endsInLineComment(gap, lineBefore):
		e.put(lineBefore, end, "")
	case startsLine || leading && !endsLine:
		e.put(start, after, "")
	default:
		e.put(before, end, "")
	}
}

func (e *editor) endsInLineComment(from, to int) bool {
	toEOL := false
	for from < to {
		var end int
		end, toEOL = skipComment(e.src, from)
		from = max(end, from+1)
	}
	return toEOL
}
