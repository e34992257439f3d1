package hcledit_test

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"golang.org/x/text/unicode/norm"

	"github.com/loadout/loadout/spec"
	"github.com/loadout/loadout/spec/hcledit"
)

// outline is an HCL file as its parser sees it.
type outline struct {
	// Attributes holds each value's source without its spaces, by the blocks around it and its name.
	Attributes map[string]string
	Comments   []string
	values     map[string]hclsyntax.Expression
}

func outlineOf(t *testing.T, data []byte) outline {
	data = append(slices.Clone(bytes.TrimPrefix(data, []byte("\ufeff"))), '\n')
	file, diagnostics := hclsyntax.ParseConfig(data, "", hcl.InitialPos)
	if diagnostics.HasErrors() {
		t.Fatalf("%q: %v", data, diagnostics)
	}
	o := outline{Attributes: map[string]string{}, values: map[string]hclsyntax.Expression{}}
	var walk func(string, *hclsyntax.Body)
	walk = func(prefix string, body *hclsyntax.Body) {
		for name, attribute := range body.Attributes {
			o.Attributes[prefix+name] = strings.Join(strings.Fields(string(attribute.Expr.Range().SliceBytes(data))), "")
			o.values[prefix+name] = attribute.Expr
		}
		for _, block := range body.Blocks {
			walk(fmt.Sprintf("%s%s%q", prefix, block.Type, block.Labels), block.Body)
		}
	}
	walk("", file.Body.(*hclsyntax.Body))
	tokens, _ := hclsyntax.LexConfig(data, "", hcl.InitialPos)
	for _, token := range tokens {
		if token.Type == hclsyntax.TokenComment {
			o.Comments = append(o.Comments, strings.TrimSpace(string(token.Bytes)))
		}
	}
	return o
}

// texts gives the strings of a list.
func (o outline) texts(key string) (texts []string) {
	if list, ok := o.values[key].(*hclsyntax.TupleConsExpr); ok {
		for _, element := range list.Exprs {
			if value, _ := element.Value(nil); value.IsKnown() && !value.IsNull() && value.Type().FriendlyName() == "string" {
				texts = append(texts, value.AsString())
			}
		}
	}
	return texts
}

// FuzzEdit checks that an edit of a manifest does what it says, keeps every
// other attribute and every comment, and that any text survives as a value.
func FuzzEdit(f *testing.F) {
	for _, seed := range []string{
		"apps = [\"codex\"]\n",
		"\ufeff# Head\r\n\r\noff = [ # why\r\n  \"a\",\r\n  \"b\" // last\r\n]\r\nrule \"r\" {\r\n" +
			"\tcontent = <<E\r\nx\r\nE\r\n}",
		"off = []\n/* a */ rule \"r\" { off = [\"a\", /* b */ \"b\"] } # c\nserver \"s\" {\n  oauth {}\n}\n", `rule "r" {}`,
	} {
		f.Add([]byte(seed), "b")
	}
	f.Add([]byte(""), "$${a} %{b} \"\\\n$")
	f.Fuzz(func(t *testing.T, data []byte, text string) {
		document := spec.Document{Name: spec.ManifestFile, Data: data}
		_, _ = spec.Decode(spec.Project, []spec.Document{document}, []string{"codex"})
		// HCL's strings are in normal form C.
		if _, err := spec.Format(document); err != nil || !utf8.ValidString(text) || !norm.NFC.IsNormalString(text) {
			return
		}
		editor, err := hcledit.Edit(document)
		if err != nil {
			return
		}
		if !bytes.Equal(editor.Bytes(), data) {
			t.Fatalf("with no edit it is %q", editor.Bytes())
		}
		before := outlineOf(t, data)
		// edited gives the result of one edit, which may change only key.
		edited := func(key string, edit func(*hcledit.Editor) error) outline {
			editor, _ := hcledit.Edit(document)
			if err := edit(editor); err != nil {
				t.Fatal(err)
			}
			after := outlineOf(t, editor.Bytes())
			want := maps.Clone(before.Attributes)
			delete(want, key)
			if after.values[key] != nil {
				want[key] = after.Attributes[key]
			}
			if diff := cmp.Diff(want, after.Attributes) + cmp.Diff(before.Comments, after.Comments); diff != "" {
				t.Fatalf("an edit of %s gave %q:\n%s", key, editor.Bytes(), diff)
			}
			return after
		}

		block := spec.Block{Type: "rule", Label: "added"}
		block.Text("content", "x"+text)
		if !editor.Has(hcledit.Header{Type: block.Type, Label: block.Label}) {
			const key = `rule["added"]content`
			got, _ := edited(key, func(e *hcledit.Editor) error { return e.Append(block) }).values[key].Value(nil)
			if got.AsString() != norm.NFC.String("x"+text) {
				t.Fatalf("the text became %q", got.AsString())
			}
		}
		for key, header := range map[string]hcledit.Header{"off": {}, `rule["r"]off`: {Type: "rule", Label: "r"}} {
			_, isList := before.values[key].(*hclsyntax.TupleConsExpr)
			// A manifest with a second block of one name, or with another type of value, is refused before any edit.
			unclear := header.Type != "" && (!editor.Has(header) || bytes.Count(data, []byte("rule")) > 1)
			if unclear || before.values[key] != nil && !isList {
				continue
			}
			had := before.texts(key)
			if isList && len(had) != len(before.values[key].(*hclsyntax.TupleConsExpr).Exprs) {
				continue
			}
			got := edited(key, func(e *hcledit.Editor) error { return e.Include(header, "off", text) }).texts(key)
			if !slices.Equal(got, append(slices.Clone(had), text)) {
				t.Fatalf("including %q in %q gave %q", text, had, got)
			}
			for i, old := range had {
				got := edited(key, func(e *hcledit.Editor) error {
					return e.Exclude(header, "off", func(s string) bool { return s == old })
				}).texts(key)
				if slices.Index(had, old) == i && !slices.Equal(got, slices.Delete(slices.Clone(had), i, i+1)) {
					t.Fatalf("excluding %q from %q gave %q", old, had, got)
				}
			}
		}
	})
}
