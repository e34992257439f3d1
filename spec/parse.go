package spec

import (
	"bytes"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// MaxManifest is the largest manifest file that is read, in bytes.
const MaxManifest = 10 << 20

// maxNesting keeps the recursive HCL parser within its stack.
const maxNesting = 1000

// parse reads one HCL file. It returns nil where the syntax is at fault.
func (p *Problems) parse(name string, data []byte) *hclsyntax.Body {
	data = PlainText(data)
	top := hcl.Range{Filename: name, Start: hcl.InitialPos, End: hcl.InitialPos}
	if !utf8.Valid(data) || !IsText(data) {
		p.Add(top, "Not UTF-8", "The file has another encoding, such as UTF-16. Save it as UTF-8.")
		return nil
	}
	if at := bytes.Index(append([]byte("\n"), data...), []byte("\n<<<<<<< ")); at >= 0 && bytes.Contains(data, []byte("\n>>>>>>> ")) {
		top.Start.Line += bytes.Count(data[:at], []byte("\n"))
		p.Add(top, "Unfinished merge", "The file holds git's conflict markers. Keep the lines that you want, and delete the markers.")
		return nil
	}
	if nesting(data) > maxNesting {
		p.Add(top, "Nested too deeply", "Brackets may nest %d deep.", maxNesting)
		return nil
	}
	if p.Sources == nil {
		p.Sources = map[string][]byte{}
	}
	p.Sources[name] = data
	// A heredoc on the last line needs a newline after its marker.
	file, diagnostics := hclsyntax.ParseConfig(append(data[:len(data):len(data)], '\n'), name, hcl.InitialPos)
	if diagnostics.HasErrors() {
		p.Diagnostics = append(p.Diagnostics, diagnostics...)
		return nil
	}
	return file.Body.(*hclsyntax.Body)
}

// nesting is the deepest run of brackets, strings and comments included.
func nesting(data []byte) (deepest int) {
	depth := 0
	for _, c := range data {
		switch c {
		case '(', '[', '{':
			depth++
			deepest = max(deepest, depth)
		case ')', ']', '}':
			depth = max(0, depth-1)
		}
	}
	return deepest
}
