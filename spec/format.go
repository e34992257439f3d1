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
	text := hclwrite.Format(problems.Sources[document.Name])
	if bytes.Contains(document.Data, []byte("\r\n")) {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	if bom := []byte(ByteOrderMark); bytes.HasPrefix(document.Data, bom) {
		text = append(bom, text...)
	}
	return text, nil
}
