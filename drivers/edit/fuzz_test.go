package edit

import (
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// roundTrip adds a new top-level key to any readable file and removes it again.
func roundTrip(t *testing.T, d *Document, o Op) {
	if _, found, err := d.Get(o.Key[0]); found || err != nil {
		return
	}
	out, memo := apply(t, d.format, d.data, nil, o)
	means(t, d, o, out)
	again, _ := apply(t, d.format, out, memo, o)
	wantBytes(t, again, out)
	out, _ = apply(t, d.format, out, memo, inverse(o))
	wantBytes(t, out, d.data)
}

// means has another parser confirm that an edit did its op, and nothing else.
func means(t *testing.T, d *Document, o Op, out []byte) {
	if _, err := oracle(d.format, d.data); err != nil && d.format != Markdown {
		return
	}
	want, got := meaning(t, d.format, d.data), meaning(t, d.format, out)
	model(want, o)
	if d.format == Markdown && o.Action == Set {
		// A region's line ends are those of the file.
		want[o.Key[0]], got[o.Key[0]] = strings.Fields(o.Value.(string)), strings.Fields(got[o.Key[0]].(string))
	}
	if diff := cmp.Diff(withoutEmpties(want), withoutEmpties(got), cmpopts.EquateNaNs()); diff != "" {
		t.Fatalf("%v gave %q:\n%s", o, out, diff)
	}
}

// removeEach checks that whatever is there can be taken out, or replaced.
func removeEach(t *testing.T, d *Document, n *node) {
	for _, kid := range d.kids(n) {
		if key := kid.pathFrom(nil); n.kind == object && named(n, kid.name).twice == 0 && len(key) < 5 {
			o := Op{Action: Delete, Key: key}
			if _, err := regionOp(o); err != nil && d.format == Markdown {
				continue // A name that loadout cannot write is never its own.
			}
			out, _ := apply(t, d.format, d.data, nil, o)
			means(t, d, o, out)
			o = Op{Action: Set, Key: key, Value: "other"}
			out, _ = apply(t, d.format, d.data, nil, o)
			means(t, d, o, out)
			removeEach(t, d, kid)
		}
	}
}

func FuzzJSON(f *testing.F) {
	for _, seed := range []string{
		"", "// c", `{ /* c */ "a": [1e3, "\u00e9\n", null,], }`, "{\r\n\t\"a\": {\"b\": true} // c\r\n}", `{"a":`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		d, err := Parse(JSON, data)
		want, oracleErr := oracle(JSON, data)
		if err != nil {
			if oracleErr == nil && len(want) > 0 && len(data) < maxDepth {
				t.Fatalf("refused valid JSON: %v", err)
			}
			return
		}
		// The oracle refuses a file of only comments, and some text in a comment.
		if got, _, _ := d.Get(); !reflect.DeepEqual(got, want) && oracleErr == nil || oracleErr != nil && d.Strict() {
			t.Fatalf("got %v, want %v (%v)", got, want, oracleErr)
		}
		roundTrip(t, d, set("ours/db", db))
		removeEach(t, d, d.root)
	})
}

func FuzzTOML(f *testing.F) {
	for _, seed := range []string{
		"", "a.b = 1 # c\n[t.u]\n[t]\nv = {x.y = [1, 'z'],}\n", "[[a]]\n[a.b]\nk = 1979-05-27\n[[a]]",
		"s = '''\r\n'''\r\nn = -0x1",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		d, err := Parse(TOML, data)
		if _, oracleErr := oracle(TOML, data); (err == nil) != (oracleErr == nil) && len(data) < maxDepth {
			t.Fatalf("got %v, want %v", err, oracleErr)
		}
		if err == nil {
			roundTrip(t, d, set("ours/db", db))
			roundTrip(t, d, set("ours", 1))
			removeEach(t, d, d.root)
		}
	})
}

func FuzzMarkdown(f *testing.F) {
	f.Add([]byte("# Mine\r\n```\n"), "```\n<!-- loadout:end ours -->")
	f.Add([]byte("~~~\n"+region("a", "")+"~~~\n"+region("b", "x\n")), "text\r\n")
	f.Fuzz(func(t *testing.T, data []byte, body string) {
		if d, err := Parse(Markdown, data); err == nil && utf8.ValidString(body) {
			roundTrip(t, d, set("ours", body))
			removeEach(t, d, d.root)
		}
	})
}
