package spec_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/loadout/loadout/spec"
)

func TestLineIndexAgreesWithCounting(t *testing.T) {
	text := []byte(strings.Repeat("abc\n", 1024) + strings.Repeat("x", 9000) + strings.Repeat("\n", 5000) + "end")
	index := spec.IndexLines(text)
	number, offset := 1, 0
	for line := range bytes.Lines(text) {
		first, last := index.At(offset), index.At(offset+len(line)-1)
		if first != number || last != number || len(index.From(number)) != len(text)-offset {
			t.Fatalf("line %d is taken for %d to %d, or starts elsewhere", number, first, last)
		}
		number, offset = number+1, offset+len(line)
	}
	if len(index.From(0)) != len(text) || len(index.From(number)) != 0 {
		t.Error("a line outside the text is not moved to its nearest end")
	}
}
