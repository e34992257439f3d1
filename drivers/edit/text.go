package edit

import (
	"bytes"
	"cmp"
	"slices"
)

// splice replaces src[start:end] with text.
type splice struct {
	start, end int
	text       string
	// block marks the removal of a section or region, which takes along the
	// blank line that set it apart.
	block bool
}

// spliced applies splices that do not overlap. Its result is never nil.
func spliced(src []byte, splices []splice) []byte {
	slices.SortStableFunc(splices, func(a, b splice) int {
		return cmp.Or(a.start-b.start, a.end-b.end)
	})
	size := len(src)
	for _, s := range splices {
		size += len(s.text)
	}
	out, at := make([]byte, 0, size), 0
	for _, s := range splices {
		out = append(append(out, src[at:max(at, s.start)]...), s.text...)
		at = max(at, s.end)
		switch shorter := trimEOL(out); {
		case !s.block:
		case len(out) == 0:
			at += eolAt(src, at)
		case len(shorter) == 0 || shorter[len(shorter)-1] == '\n':
			out = shorter
		}
	}
	return append(out, src[at:]...)
}

// eolOf returns the line ending of the first line.
func eolOf(src []byte) string {
	if i := bytes.IndexByte(src, '\n'); i > 0 && src[i-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

// missingEOL returns what it takes to end the last line, such that trimEOL
// takes exactly that away again.
func missingEOL(src []byte) string {
	switch {
	case len(src) == 0 || src[len(src)-1] == '\n':
		return ""
	case src[len(src)-1] == '\r':
		return "\r\n"
	}
	return eolOf(src)
}

// eolAt returns the length of the line ending at i, or 0.
func eolAt(src []byte, i int) int {
	switch {
	case i < len(src) && src[i] == '\n':
		return 1
	case i+1 < len(src) && src[i] == '\r' && src[i+1] == '\n':
		return 2
	}
	return 0
}

func trimEOL(text []byte) []byte {
	if line, ok := bytes.CutSuffix(text, []byte("\n")); ok {
		return bytes.TrimSuffix(line, []byte("\r"))
	}
	return text
}

func lineStart(src []byte, i int) int { return bytes.LastIndexByte(src[:i], '\n') + 1 }

func nextLine(src []byte, i int) int {
	if n := bytes.IndexByte(src[i:], '\n'); n >= 0 {
		return i + n + 1
	}
	return len(src)
}

func skipSpaces(src []byte, i int) int { return len(src) - len(bytes.TrimLeft(src[i:], " \t")) }

func backOverSpaces(src []byte, i int) int { return len(bytes.TrimRight(src[:i], " \t")) }

// indentAt returns what precedes i on its line, if that is only indentation.
func indentAt(src []byte, i int) (indent string, ownLine bool) {
	start := backOverSpaces(src, i)
	if start > 0 && src[start-1] != '\n' {
		return "", false
	}
	return string(src[start:i]), true
}

// beforeComment steps back over a /* comment */ that stands just before i on its line.
func beforeComment(src []byte, i int) int {
	end := backOverSpaces(src, i)
	if !bytes.HasSuffix(src[:end], []byte("*/")) {
		return i
	}
	if start := bytes.LastIndex(src[:end], []byte("/*")); start >= 0 && bytes.IndexByte(src[start:end], '\n') < 0 {
		return start
	}
	return i
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

func isBlank(text []byte) bool { return len(bytes.TrimLeft(text, " \t\r\n")) == 0 }

// skipComment returns the end of the JSON or TOML comment at i in a valid
// file, or i. A comment that runs to the end of its line stops before it.
func skipComment(src []byte, i int) (end int, toEOL bool) {
	switch {
	case bytes.HasPrefix(src[i:], []byte("/*")):
		return i + 2 + bytes.Index(src[i+2:], []byte("*/")) + 2, false
	case i < len(src) && (src[i] == '#' || src[i] == '/'):
		return len(trimEOL(src[:nextLine(src, i)])), true
	}
	return i, false
}

// skipTrivia skips whitespace and comments in a valid file.
func skipTrivia(src []byte, i int) int {
	for i < len(src) {
		switch c := src[i]; {
		case isSpace(c):
			i++
		case c == '/' || c == '#':
			i, _ = skipComment(src, i)
		default:
			return i
		}
	}
	return i
}

// skipComma records the comma after an item, and returns where the next item
// or the closing bracket is.
func skipComma(src []byte, item *node) int {
	i := skipTrivia(src, item.end)
	if src[i] != ',' {
		return i
	}
	item.comma = i
	return skipTrivia(src, i+1)
}
