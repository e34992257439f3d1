package edit

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// tomlReader builds nodes from the parser's expressions. It checks for keys
// that are defined twice itself, because toml.Unmarshal takes quadratic time
// to do so.
type tomlReader struct {
	src []byte
	err error
}

func (r *tomlReader) fail(offset int, cause string) {
	if r.err == nil {
		r.err = errorAt(r.src, offset, "%s", cause)
	}
}

const redefined = "a key or table is defined twice"

func (d *Document) parseTOML() error {
	if !d.spend(tomlValues(d.src)) {
		return d.tooMany()
	}
	d.root = &node{kind: object, form: bare}
	r := tomlReader{src: d.src}
	var p unstable.Parser
	p.Reset(d.src)
	section, depth := d.root, 0
	for r.err == nil && p.NextExpression() {
		expr := p.Expression()
		if expr.Kind == unstable.KeyValue {
			r.keyValue(section, expr, depth)
			continue
		}
		section, depth = r.header(d.root, expr)
		if d.firstHeader == nil {
			d.firstHeader = section
		}
	}
	if p.Error() == nil {
		return r.err
	}
	offset, cause := 0, "invalid TOML"
	if bad, ok := errors.AsType[*unstable.ParserError](p.Error()); ok {
		offset, cause = cap(d.src)-cap(bad.Highlight), withoutExcerpt(bad.Message)
	}
	r.fail(offset, cause)
	return r.err
}

// withoutExcerpt cuts a parser message where it starts to show the file's text.
func withoutExcerpt(message string) string {
	message, _, _ = strings.Cut(message, "U+")
	return strings.TrimSuffix(strings.TrimRight(message, ": "), " but got")
}

// keyParts returns a node for each part of a dotted key.
func (r *tomlReader) keyParts(expr *unstable.Node, depth int) (parents []*node, leaf *node) {
	for it := expr.Key(); it.Next(); {
		key := it.Node()
		from := int(key.Raw.Offset)
		if leaf != nil {
			parents, from = append(parents, leaf), leaf.from
		}
		leaf = &node{kind: object, name: string(key.Data), from: from, keyEnd: int(key.Raw.Offset + key.Raw.Length)}
		if depth+len(parents) >= maxDepth {
			r.fail(from, tooDeep())
			break
		}
	}
	return parents, leaf
}

func (r *tomlReader) header(table *node, expr *unstable.Node) (section *node, depth int) {
	parents, section := r.keyParts(expr, 0)
	for _, part := range parents {
		switch kid := table.byName[part.name]; {
		case kid == nil:
			part.form = implied
			table.adopt(part)
			table = part
		case kid.form == inline:
			r.fail(part.from, redefined)
		case kid.form == sections:
			table = kid.kids[len(kid.kids)-1]
		default:
			table = kid
		}
	}
	from, end := skipSpaces(r.src, lineStart(r.src, section.from)), skipSpaces(r.src, section.keyEnd)+1
	switch kid := table.byName[section.name]; {
	case expr.Kind == unstable.ArrayTable && (kid == nil || kid.form == sections):
		if kid == nil {
			kid = &node{kind: list, form: sections, name: section.name, from: from}
			table.adopt(kid)
		}
		kid.adopt(section)
		end++
	case kid == nil:
		table.adopt(section)
	case expr.Kind == unstable.Table && kid.form == implied:
		section = kid
	default:
		r.fail(from, redefined)
	}
	section.form, section.from, section.start, section.end = header, from, from, end
	return section, len(parents) + 1
}

func (r *tomlReader) keyValue(home *node, expr *unstable.Node, depth int) *node {
	parents, item := r.keyParts(expr, depth)
	table := home
	for _, part := range parents {
		kid := table.byName[part.name]
		if kid == nil {
			kid, part.form, part.home = part, dotted, home
			table.adopt(kid)
		} else if kid.form != dotted {
			r.fail(item.from, redefined)
		}
		table, kid.last = kid, item
	}
	if table.byName[item.name] != nil {
		r.fail(item.from, redefined)
	}
	table.adopt(item)
	home.hold(item)
	if r.err == nil {
		r.value(item, expr.Value(), skipColon(r.src, item.keyEnd), depth+len(parents)+1)
	}
	return item
}

// value fills in n. The parser gives no range for brackets, so it follows the
// text from start.
func (r *tomlReader) value(n *node, v *unstable.Node, start, depth int) {
	n.start = start
	switch v.Kind {
	case unstable.String:
		n.kind, n.value, n.end = scalar, string(v.Data), start+int(v.Raw.Length)
		return
	case unstable.Array:
		n.kind = list
	case unstable.InlineTable:
		n.kind = object
	default:
		n.kind, n.value, n.end = scalar, r.literal(string(v.Data), start), start+len(v.Data)
		return
	}
	if depth >= maxDepth {
		r.fail(start, tooDeep())
		return
	}
	at := skipTrivia(r.src, start+1)
	for it := v.Children(); it.Next(); {
		var item *node
		if n.kind == object {
			item = r.keyValue(n, it.Node(), depth)
		} else {
			item = &node{from: at}
			n.adopt(item)
			n.hold(item)
			r.value(item, it.Node(), at, depth+1)
		}
		if r.err != nil {
			return
		}
		at = skipComma(r.src, item)
	}
	n.end = at + 1
}

// literal decodes a boolean, number or date.
func (r *tomlReader) literal(text string, offset int) any {
	if text == "true" || text == "false" {
		return text == "true"
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return Plain(n)
	}
	var doc struct{ V any }
	if toml.Unmarshal([]byte("V = "+text), &doc) != nil {
		r.fail(offset, "invalid number or date")
	}
	switch v := doc.V.(type) {
	case int64:
		return Plain(v)
	case float64:
		if !math.IsInf(v, 0) && !math.IsNaN(v) {
			return Plain(v)
		}
	}
	return text
}
