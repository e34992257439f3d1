// Package detect is the one answer to "is this a secret?". It judges text by its
// shape, by the name that it stands under and by what stands around it. It is
// pure: it reads no file, variable or keyring.
package detect

import (
	"github.com/loadout/loadout/spec"
)

// hole stands for a reference in the text that is searched.
const hole = "\x00"

// Span is a stretch of text that is a secret, or a placeholder for one as a README has them.
type Span struct {
	Start, End int
	// Label says what it is, and Named that the label is already a variable's name.
	Label string
	Named bool
}

var pattern = spec.LazyPattern
