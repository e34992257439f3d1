package spec

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

func TestPiecesParseAsTheWholeDoes(t *testing.T) {
	var b strings.Builder
	for i := 0; b.Len() < 3*pieceSize; i++ {
		fmt.Fprintf(&b, "# é\nserver \"s%d\" {\n  env = { A = \"é${env(\"A\")}\" }\n}\n\n", i)
	}
	blocks := b.String()
	for name, c := range map[string]struct {
		text     string
		inPieces bool
	}{
		"plain":                 {"apps = []\n" + blocks + "mode = \"direct\"\n", true},
		"a heredoc with blocks": {"rule \"r\" {\n  content = <<END\n" + blocks + "END\n}\n", false},
		"a comment with blocks": {"/*\n" + blocks + "*/\n", false},
		"an attribute twice":    {"apps = []\n" + blocks + "apps = []\n", false},
		"a late fault":          {blocks + "server {{\n", false},
	} {
		got := parsePieces("f", []byte(c.text))
		whole, _ := hclsyntax.ParseConfig([]byte(c.text), "f", hcl.InitialPos)
		if (got != nil) != c.inPieces || got != nil && !reflect.DeepEqual(got, whole.Body) {
			t.Errorf("%s: in pieces %v, or another result than the whole's", name, got != nil)
		}
	}
}
