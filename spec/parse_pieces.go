package spec

import (
	"bytes"
	"runtime"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"golang.org/x/sync/errgroup"
)

// pieceSize keeps the tokens of a piece, which take a hundred times its text, within a processor's cache.
const pieceSize = 16 << 10

// parsePieces parses a long file a few blocks at a time, on all processors. It
// gives nil for a short one, and where any piece has a fault, which only the
// whole can explain. A cut inside a heredoc, a comment or a value is such a fault.
func parsePieces(name string, data []byte) *hclsyntax.Body {
	const blockEnd = "\n}\n"
	if len(data) <= 2*pieceSize {
		return nil
	}
	var pieces []*hclsyntax.Body
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for start := hcl.InitialPos; start.Byte < len(data); {
		text, from, piece := data[start.Byte:], start, new(hclsyntax.Body)
		if i := bytes.Index(text[min(pieceSize, len(text)):], []byte(blockEnd)); i >= 0 {
			text = text[:pieceSize+i+len(blockEnd)]
		}
		if tooDeep(text) || bytes.HasPrefix(text, []byte(byteOrderMark)) {
			_ = group.Wait()
			return nil
		}
		group.Go(func() error {
			file, diagnostics := hclsyntax.ParseConfig(text, name, from)
			if diagnostics.HasErrors() {
				return diagnostics
			}
			*piece = *file.Body.(*hclsyntax.Body)
			return nil
		})
		pieces, start.Byte, start.Line = append(pieces, piece), start.Byte+len(text), start.Line+bytes.Count(text, []byte("\n"))
	}
	if group.Wait() != nil {
		return nil
	}
	whole := pieces[0]
	for _, piece := range pieces[1:] {
		for key, attribute := range piece.Attributes {
			if whole.Attributes[key] != nil {
				return nil
			}
			whole.Attributes[key] = attribute
		}
		whole.Blocks, whole.SrcRange.End, whole.EndRange = append(whole.Blocks, piece.Blocks...), piece.SrcRange.End, piece.EndRange
	}
	return whole
}
