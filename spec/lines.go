package spec

import (
	"bytes"
	"slices"
)

// LineAt gives the line, from 1, that holds the byte at an offset.
func LineAt(text []byte, offset int) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }

// lineBlock is how many bytes one entry of a LineIndex covers. An entry for
// each line could take eight times the memory of the text.
const lineBlock = 4096

// LineIndex answers many questions about the lines of one text, each without reading all of it.
type LineIndex struct {
	text []byte
	// first holds the line on which each block starts.
	first []int
}

// IndexLines reads a text once, and keeps a reference to it.
func IndexLines(text []byte) LineIndex {
	first := []int{1}
	for block := range slices.Chunk(text, lineBlock) {
		first = append(first, first[len(first)-1]+bytes.Count(block, []byte("\n")))
	}
	return LineIndex{text, first}
}

// At is LineAt for the indexed text.
func (x LineIndex) At(offset int) int {
	block := offset / lineBlock
	return x.first[block] - 1 + LineAt(x.text[block*lineBlock:], offset%lineBlock)
}

// From gives the text from the start of a line on.
func (x LineIndex) From(line int) []byte {
	next, _ := slices.BinarySearch(x.first, line)
	block := max(next-1, 0)
	rest := x.text[min(block*lineBlock, len(x.text)):]
	for n := x.first[block]; n < line && len(rest) > 0; n++ {
		_, rest, _ = bytes.Cut(rest, []byte("\n"))
	}
	return rest
}
