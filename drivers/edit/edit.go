// Package edit reads and changes single entries of JSON, TOML and Markdown
// files that belong to someone else, and keeps every other byte.
//
// It is bytes in, bytes out: it never touches a file, never changes the slice
// it is given, and never puts a file's content into an error or a Memo.
package edit

import "fmt"

// Format is the syntax of a file.
type Format string

const (
	// JSON accepts comments and trailing commas, and never introduces either.
	JSON     Format = "json"
	TOML     Format = "toml"
	Markdown Format = "markdown"
)

// Action is what an Op does.
type Action int

const (
	Set    Action = iota // write Value at Key, creating missing parents
	Delete               // remove Key
	Add                  // append Value to the list at Key, unless it is there
	Drop                 // remove Value from the list at Key
)

// Op is one change.
type Op struct {
	Action Action
	Key    []string
	Value  any
}

// Memo is what Apply needs to restore a file's original bytes later.
type Memo map[string]string

// Document is a parsed file.
type Document struct{}

// Parse checks data.
func Parse(format Format, data []byte) (*Document, error) {
	return nil, fmt.Errorf("unknown format %q", format)
}

// Get returns the value at key.
func (d *Document) Get(key ...string) (value any, found bool, err error) { return nil, false, nil }

// Strict reports whether a JSON document has no comments or trailing commas.
func (d *Document) Strict() bool { return true }

// Apply returns the file with ops applied.
func (d *Document) Apply(ops []Op, memo Memo) (out []byte, next Memo, err error) {
	return nil, memo, nil
}
