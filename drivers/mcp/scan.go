package mcp

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"strings"
	"unicode/utf8"
)

// The skip functions take the offset at which something starts and give the
// offset after it, or invalid. They accept exactly what encoding/json accepts,
// so one peer's broken payload never reaches another, yet they build nothing
// and cross a string eight bytes at a time.

const (
	invalid  = -1
	maxDepth = 10000
)

func skipSpace(b []byte, i int) int {
	for i < len(b) && (b[i] == ' ' || b[i] == '\n' || b[i] == '\r' || b[i] == '\t') {
		i++
	}
	return i
}

func at(b []byte, i int, c byte) bool { return i < len(b) && b[i] == c }

func skipValue(b []byte, i, depth int) int {
	if i >= len(b) {
		return invalid
	}
	switch b[i] {
	case '"':
		return skipString(b, i)
	case '{', '[':
		return skipContainer(b, i, depth, nil)
	case 't':
		return skipWord(b, i, "true")
	case 'f':
		return skipWord(b, i, "false")
	case 'n':
		return skipWord(b, i, "null")
	}
	return skipNumber(b, i)
}

// skipContainer shows each member of an object, or each element of an array
// with a nil key, to visit. A key keeps its quotes.
func skipContainer(b []byte, i, depth int, visit func(key, value []byte)) int {
	if depth >= maxDepth {
		return invalid
	}
	closer := byte(']')
	if b[i] == '{' {
		closer = '}'
	}
	i = skipSpace(b, i+1)
	if at(b, i, closer) {
		return i + 1
	}
	for {
		var key []byte
		if closer == '}' {
			end := skipString(b, i)
			if end == invalid {
				return invalid
			}
			key = b[i:end]
			i = skipSpace(b, end)
			if !at(b, i, ':') {
				return invalid
			}
			i = skipSpace(b, i+1)
		}
		end := skipValue(b, i, depth+1)
		if end == invalid {
			return invalid
		}
		if visit != nil {
			visit(key, b[i:end:end])
		}
		i = skipSpace(b, end)
		if at(b, i, closer) {
			return i + 1
		} else if !at(b, i, ',') {
			return invalid
		}
		i = skipSpace(b, i+1)
	}
}

func skipString(b []byte, i int) int {
	if !at(b, i, '"') {
		return invalid
	}
	for i++; ; {
		for i+8 <= len(b) && plain(binary.LittleEndian.Uint64(b[i:])) {
			i += 8
		}
		for i < len(b) && b[i] >= ' ' && b[i] != '"' && b[i] != '\\' {
			i++
		}
		switch {
		case at(b, i, '"'):
			return i + 1
		case !at(b, i, '\\') || i+1 == len(b):
			return invalid
		}
		switch b[i+1] {
		case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
			i += 2
		case 'u':
			if i+6 > len(b) || !isHex(b[i+2]) || !isHex(b[i+3]) || !isHex(b[i+4]) || !isHex(b[i+5]) {
				return invalid
			}
			i += 6
		default:
			return invalid
		}
	}
}

func isHex(c byte) bool { return c-'0' < 10 || c|0x20-'a' < 6 }

// plain reports that eight bytes hold no quote, backslash or control character.
func plain(word uint64) bool {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	below := (word - ones*' ') | ((word ^ ones*'"') - ones) | ((word ^ ones*'\\') - ones)
	return below&^word&highs == 0
}

func skipWord(b []byte, i int, word string) int {
	if end := i + len(word); end <= len(b) && string(b[i:end]) == word {
		return end
	}
	return invalid
}

func skipNumber(b []byte, i int) int {
	if at(b, i, '-') {
		i++
	}
	if at(b, i, '0') {
		i++
	} else {
		i = skipDigits(b, i)
	}
	if i == invalid {
		return invalid
	}
	if at(b, i, '.') {
		i = skipDigits(b, i+1)
		if i == invalid {
			return invalid
		}
	}
	if at(b, i, 'e') || at(b, i, 'E') {
		i++
		if at(b, i, '+') || at(b, i, '-') {
			i++
		}
		return skipDigits(b, i)
	}
	return i
}

func skipDigits(b []byte, start int) int {
	i := start
	for i < len(b) && '0' <= b[i] && b[i] <= '9' {
		i++
	}
	if i == start {
		return invalid
	}
	return i
}

// maxMembers bounds a list or object that is taken apart, since each part costs
// far more memory than its text. What only passes through has no such limit.
const maxMembers = 100_000

var errTooMany = errors.New("a list or object has more than the limit of 100,000 members")

// walk visits the object or array, as opener says, that is the whole of b.
func walk(b []byte, opener byte, visit func(key, value []byte)) error {
	i, members := skipSpace(b, 0), 0
	if !at(b, i, opener) {
		return ErrMalformed
	}
	end := skipContainer(b, i, 0, func(key, value []byte) {
		members++
		if members <= maxMembers && visit != nil {
			visit(key, value)
		}
	})
	switch {
	case end == invalid || skipSpace(b, end) != len(b):
		return ErrMalformed
	case members > maxMembers:
		return errTooMany
	}
	return nil
}

// EachToken visits the brackets, strings, numbers and words of a JSON value in
// order, until visit returns false. Unlike descending with EachMember, it takes
// time in proportion to the value's size, however deep it is.
func EachToken(value json.RawMessage, visit func(token []byte) bool) error {
	if end := skipValue(value, skipSpace(value, 0), 0); end == invalid || skipSpace(value, end) != len(value) {
		return ErrMalformed
	}
	for i := 0; i < len(value); {
		end := i + 1
		switch value[i] {
		case ' ', '\n', '\r', '\t', ',', ':':
			i++
			continue
		case '{', '[', '}', ']':
		default:
			end = skipValue(value, i, 0)
		}
		if !visit(value[i:end:end]) {
			break
		}
		i = end
	}
	return nil
}

// Unquote decodes a valid JSON string, in place where decoding changes nothing.
func Unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 && utf8.Valid(quoted) {
		return quoted[1 : len(quoted)-1]
	}
	var text string
	_ = json.Unmarshal(quoted, &text) // the scanner has checked it
	return []byte(text)
}

// spells compares a key with a name as a strict decoder does, and as one that
// ignores letter case does.
func spells(key []byte, name string) (exactly, loosely bool) {
	text := Unquote(key)
	return string(text) == name, strings.EqualFold(string(text), name)
}
