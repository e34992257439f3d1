package spec

import (
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// maxNesting keeps the recursive HCL parser within its stack.
const maxNesting = 1000

// parseManifest reads one file of a manifest, and adds its words to the count for all the files.
func (p *Problems) parseManifest(document Document, words *int) *hclsyntax.Body {
	*words += Words(document.Data)
	if *words > MaxManifestWords {
		top := startOf(document.Name)
		p.Add(top, "Too large", "The manifest holds more than the limit of %d words and punctuation marks. "+
			"Move long content into files.", MaxManifestWords)
		return nil
	}
	return p.parse(document.Name, document.Data)
}

// parse reads one HCL file. It returns nil where the syntax is at fault.
func (p *Problems) parse(name string, data []byte) *hclsyntax.Body {
	data = PlainText(data)
	top := startOf(name)
	if !utf8.Valid(data) || !IsText(data) {
		p.Add(top, "Not UTF-8", "The file has another encoding, such as UTF-16. Save it as UTF-8.")
		return nil
	}
	for start := range Conflicts(data) {
		top.Start.Line = LineAt(data, start)
		p.Add(top, "Unfinished merge",
			"The file holds git's conflict markers. Keep the lines that you want, and delete the markers.")
		return nil
	}
	if tooDeep(data) {
		p.Add(top, "Nested too deeply", "Brackets and operators may nest %d deep.", maxNesting)
		return nil
	}
	if p.Sources == nil {
		p.Sources = map[string][]byte{}
	}
	p.Sources[name] = data
	// A heredoc on the last line needs a newline after its marker.
	file, diagnostics := hclsyntax.ParseConfig(slices.Concat(data, []byte("\n")), name, hcl.InitialPos)
	if diagnostics.HasErrors() {
		// The parser takes the text that follows for code, and complains of that.
		if at := regexp.MustCompile(`(?m)=[ \t]*<<-?[\w-]+([ \t]+)$`).FindSubmatchIndex(data); at != nil {
			top.Start = hcl.Pos{Line: LineAt(data, at[2]), Byte: at[2]}
			top.End = top.Start
			p.Add(top, "Space after a heredoc's marker", "The line must end right after the marker. Delete the spaces.")
			return nil
		}
		// One fault of a kind is enough for a line, which may be very long.
		diagnostics = slices.CompactFunc(diagnostics, func(a, b *hcl.Diagnostic) bool {
			return a.Summary == b.Summary && a.Subject != nil && b.Subject != nil &&
				a.Subject.Start.Line == b.Subject.Start.Line
		})
		p.Diagnostics = append(p.Diagnostics, diagnostics[:min(len(diagnostics), maxFaults)]...)
		return nil
	}
	return file.Body.(*hclsyntax.Body)
}

// tooDeep reports whether data nests past the limit. The parser also recurses
// at each operator and template directive, which no file of ours has a use for.
func tooDeep(data []byte) bool {
	// Lexing costs as much as parsing, and a file with fewer marks than this cannot exhaust the stack.
	const harmless = 30000
	depth, deepest, marks := 0, 0, 0
	for i, c := range data {
		switch c {
		case '(', '[', '{':
			depth, marks = depth+1, marks+1
			deepest = max(deepest, depth)
		case ')', ']', '}':
			depth = max(0, depth-1)
		case '!', '?', '+', '%', '&', '|':
			marks++
		case '-':
			if i == 0 || !isAlphanumeric(rune(data[i-1])) {
				marks++
			}
		}
	}
	if deepest <= maxNesting && marks < harmless {
		return false
	}
	// No real manifest opens this many brackets, even inside a string.
	if deepest > 100*maxNesting {
		return true
	}
	// Tokens take some hundred times the memory of their text, so the start is tried first.
	const start = 128 << 10
	return len(data) > start && tokensTooDeep(data[:start]) || tokensTooDeep(data)
}

// tokensTooDeep tells a bracket from one in a string or a comment.
func tokensTooDeep(data []byte) bool {
	list, _ := hclsyntax.LexConfig(data, "", hcl.InitialPos) // The parser reports the same faults.
	depth, marks := 0, 0
	for _, token := range list {
		switch token.Type {
		case hclsyntax.TokenOParen, hclsyntax.TokenOBrack, hclsyntax.TokenOBrace, hclsyntax.TokenTemplateInterp:
			depth++
		case hclsyntax.TokenCParen, hclsyntax.TokenCBrack, hclsyntax.TokenCBrace, hclsyntax.TokenTemplateSeqEnd:
			depth = max(0, depth-1)
		case hclsyntax.TokenBang, hclsyntax.TokenMinus, hclsyntax.TokenQuestion, hclsyntax.TokenStar,
			hclsyntax.TokenTemplateControl, hclsyntax.TokenPlus, hclsyntax.TokenPercent, hclsyntax.TokenAnd, hclsyntax.TokenOr:
			marks++
		default:
		}
		if depth+marks > maxNesting {
			return true
		}
	}
	return false
}
