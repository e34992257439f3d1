package spec

import (
	"bytes"

	"github.com/hashicorp/hcl/v2/hclwrite"
)

// Format lays a file out in the canonical HCL style. It keeps the file's BOM
// and line endings.
func Format(document Document) ([]byte, error) {
	problems := &Problems{}
	if problems.parseManifest(document, new(int)) == nil {
		return nil, problems
	}
	return document.restyle(hclwrite.Format(problems.Sources[document.Name])), nil
}

// restyle gives normalised text the BOM and line endings of the document.
func (d Document) restyle(text []byte) []byte {
	if bytes.Contains(d.Data, []byte("\r\n")) {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	if bom := []byte(ByteOrderMark); bytes.HasPrefix(d.Data, bom) {
		text = append(bom, text...)
	}
	return text
}
