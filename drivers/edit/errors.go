package edit

import (
	"fmt"

	"github.com/loadout/loadout/spec"
)

// SyntaxError says where and why a file, or the way to a key in it, cannot be
// read. It never quotes the file, which may hold tokens.
type SyntaxError struct {
	Line  int
	Cause string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("%d: %s", e.Line, e.Cause) }

// MarkerError reports region markers in a Markdown file that do not pair up.
type MarkerError SyntaxError

func (e *MarkerError) Error() string { return fmt.Sprintf("%d: %s", e.Line, e.Cause) }

func errorAt(src []byte, offset int, format string, args ...any) error {
	return &SyntaxError{Line: lineOf(src, offset), Cause: fmt.Sprintf(format, args...)}
}

// lineOf counts the end of a file as part of its last line.
func lineOf(src []byte, offset int) int {
	return spec.LineAt(src, max(0, min(offset, len(src)-1)))
}
