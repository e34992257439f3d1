package edit

import (
	"reflect"
	"testing"
	"unicode/utf8"
)

// roundTrip adds a new top-level key to any readable file and removes it again.
func roundTrip(t *testing.T, d *Document, o Op) {
	if _, found, err := d.Get(o.Key[0]); found || err != nil {
		return
	}
	out, memo := apply(t, d.format, d.data, nil, o)
	out, _ = apply(t, d.format, out, memo, inverse(o))
	wantBytes(t, out, d.data)
}

// removeEach checks that whatever is there can be taken out.
func removeEach(t *testing.T, d *Document, n *node) {
	for _, kid := range d.kids(n) {
		if key := kid.pathFrom(nil); n.kind == object && named(n, kid.name).twice == 0 && len(key) < 5 {
			apply(t, d.format, d.data, nil, Op{Action: Delete, Key: key})
			removeEach(t, d, kid)
		}
	}
}

func FuzzJSON(f *testing.F) {
	for _, seed := range []string{"", "// c", `{ /* c */ "a": [1e3, "\u00e9\n", null,], }`, "{\r\n\t\"a\": {\"b\": true} // c\r\n}", `{"a":`} {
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
	for _, seed := range []string{"", "a.b = 1 # c\n[t.u]\n[t]\nv = {x.y = [1, 'z'],}\n", "[[a]]\n[a.b]\nk = 1979-05-27\n[[a]]", "s = '''\r\n'''\r\nn = -0x1"} {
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
		}
	})
}
