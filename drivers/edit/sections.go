package edit

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// This file edits by the line: TOML sections, and the blocks that TOML and
// Markdown get at their end.

// sectionDepth is the longest path that gets a header: [mcp_servers.NAME].
const sectionDepth = 2

// tablesOf returns the tables of a value that headers can express: an object,
// or a list of nothing but objects.
func tablesOf(value any) (tables []Object, isList bool) {
	if fields, ok := asObject(value); ok {
		return []Object{fields}, false
	}
	members, _ := asList(value)
	for _, member := range members {
		fields, ok := asObject(member)
		if !ok {
			return nil, false
		}
		tables = append(tables, fields)
	}
	return tables, true
}

// appendSections writes value under headers at the end of the file, if it can.
func (e *editor) appendSections(path []string, value any) bool {
	tables, isList := tablesOf(value)
	title := "[" + dottedKey(path) + "]"
	if isList {
		title = "[" + title + "]"
	}
	for _, fields := range tables {
		var own []entry
		var below Object
		for _, f := range fields {
			if nested, _ := tablesOf(f.Value); len(nested) > 0 && !isList && len(path) < sectionDepth {
				below = append(below, f)
			} else {
				own = append(own, entry{key: e.style.key(f.Key), value: f.Value})
			}
		}
		if len(own) > 0 || len(below) == 0 {
			e.appendSection(title, own)
		}
		for _, f := range below {
			e.appendSections(append(slices.Clip(path), f.Key), f.Value)
		}
	}
	return len(tables) > 0
}

func (e *editor) appendSection(title string, entries []entry) {
	var text strings.Builder
	text.WriteString(title + e.style.eol)
	for _, en := range entries {
		text.WriteString(e.style.entry(en) + e.style.eol)
	}
	e.appendBlock(text.String())
}

func (e *editor) appendBlock(text string) { e.blocks, e.changed = append(e.blocks, text), true }

func (e *editor) cutBlock(start, end int) {
	e.splices, e.changed = append(e.splices, splice{start: start, end: end, block: true}), true
}

// lastLine returns the last item of a section, or else its header.
func lastLine(n *node) *node {
	if len(n.items) == 0 {
		return n
	}
	return n.items[len(n.items)-1]
}

func (e *editor) rewriteSection(n *node) {
	entries := e.added[n]
	if n.form == implied {
		e.appendSection("["+dottedKey(n.pathFrom(nil))+"]", entries)
		return
	}
	if e.gone[n] || e.needlessHeader(n) {
		if !e.sectionCommented(n) {
			e.cutBlock(lineStart(e.src, n.from), nextLine(e.src, lastLine(n).end))
			return
		}
		e.cutLine(n)
	}
	for _, item := range n.items {
		if e.gone[item] {
			e.cutLine(item)
		}
	}
	if n.form == header && len(n.items) == 0 && len(entries) > 0 {
		e.memo.note(wasKeyless, n, "")
	}
	var previous *node
	var at int
	var l layout
	for _, en := range entries {
		en.after = cmp.Or(en.after, lastLine(n))
		if en.after != previous {
			previous, at, l = en.after, e.lineAfter(en.after), e.layoutOf(en.after)
		}
		e.put(at, at, l.indent+l.entry(en)+l.eol)
	}
}

// needlessHeader reports whether n loses its last key while the headers below
// it still imply it.
func (e *editor) needlessHeader(n *node) bool {
	if n.form != header || e.emptied[n] || len(e.added[n]) > 0 ||
		slices.ContainsFunc(n.items, func(item *node) bool { return !e.gone[item] }) {
		return false
	}
	_, keep := e.memo.recall(wasKeyless, n)
	return !keep && !e.sectionCommented(n)
}

// lineAfter returns where a key goes that is to follow n. The first key of the
// root goes above the first header and the comments that introduce it.
func (e *editor) lineAfter(n *node) int {
	if n.form != bare {
		return nextLine(e.src, n.end)
	}
	if e.doc.firstHeader == nil {
		return len(e.src)
	}
	at := lineStart(e.src, e.doc.firstHeader.from)
	for _, blank := range []bool{false, true} {
		for at > 0 && isBlank(e.src[lineStart(e.src, at-1):at]) == blank {
			at = lineStart(e.src, at-1)
		}
	}
	return at
}

// sectionCommented reports whether there is a comment from the header of n to
// the end of its last key's line.
func (e *editor) sectionCommented(n *node) bool {
	at := n.end
	for _, item := range n.items {
		if !isBlank(e.src[at:item.from]) {
			return true
		}
		at = item.end
	}
	return !isBlank(e.src[at:nextLine(e.src, at)])
}

// cutLine removes a key or header, and keeps a comment that follows it.
func (e *editor) cutLine(n *node) {
	if after := skipSpaces(e.src, n.end); e.src[after] == '#' {
		e.put(n.from, after, "")
		return
	}
	e.put(lineStart(e.src, n.from), nextLine(e.src, n.end), "")
}

// finishLines returns the new text of a TOML or Markdown file, or nil if the
// file is to go. A file that had no final newline gets none.
func (e *editor) finishLines() []byte {
	out := bytes.NewBuffer(spliced(e.src, e.splices))
	for _, block := range e.blocks {
		if out.Len() > 0 {
			out.WriteString(e.style.eol)
		}
		out.WriteString(block)
	}
	if e.changed && e.doc.data != nil && isBlank(e.src) {
		e.memo.note(wasBlank, e.doc.root, "")
	}
	if _, existed := e.memo.recall(wasBlank, e.doc.root); !existed && isBlank(out.Bytes()) {
		return nil
	}
	if len(e.src) > len(e.doc.src) {
		return trimEOL(out.Bytes())
	}
	return out.Bytes()
}
