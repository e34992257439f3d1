package edit

import (
	"strings"
	"testing"
)

var db = Object{{"command", "npx"}, {"args", []string{"-y", "a<b"}}, {"env", Object{{"A", "1"}}}}

func TestJSONAdditions(t *testing.T) {
	one := []Op{set("s/db", 1)}
	long := strings.Repeat("x", 40)
	runAdditions(t, JSON, []editCase{
		{"new file", absent, []Op{set("s/db", db)}, `{
  "s": {
    "db": {
      "command": "npx",
      "args": ["-y", "a<b"],
      "env": {
        "A": "1"
      }
    }
  }
}
`},
		{"empty file", "", []Op{set("a", 1)}, "{\n  \"a\": 1\n}\n"},
		{"only a comment", "// mine", []Op{set("a", 1)}, "// mine\n{\n  \"a\": 1\n}\n"},
		{"empty root", "{ }", []Op{set("a", 1)}, "{\n  \"a\": 1\n}"},
		{"comment and trailing comma", `{ /* mine */ "theme": "x", }`, one, `{ /* mine */ "theme": "x", "s": {"db": 1}, }`},
		{"BOM, CRLF and tabs", "\ufeff{\r\n\t\"a\": 1 // mine\r\n}\r\n", one,
			"\ufeff{\r\n\t\"a\": 1, // mine\r\n\t\"s\": {\r\n\t\t\"db\": 1\r\n\t}\r\n}\r\n"},
		{"minified", `{"a":1}`, []Op{set("s/db", []any{1, 2})}, `{"a":1,"s":{"db":[1,2]}}`},
		{
			"inputs and a hand-added server",
			"{\n    \"inputs\": [ {\"id\":\"k\"} ],\n    \"s\": {\n        \"mine\": {}\n    }\n}", one,
			"{\n    \"inputs\": [ {\"id\":\"k\"} ],\n    \"s\": {\n        \"mine\": {},\n        \"db\": 1\n    }\n}",
		},
		{"empty parent", "{\n  \"s\": { }\n}", one, "{\n  \"s\": {\n    \"db\": 1\n  }\n}"},
		{
			"parent with only a comment", "{\n  \"s\": {\n    // none\n  }\n}", one,
			"{\n  \"s\": {\n    // none\n    \"db\": 1\n  }\n}",
		},
		{"list", `{"l": ["a"]}`, []Op{op(Add, "l", "b"), op(Add, "l", Object{{"k", 1}})}, `{"l": ["a", "b", {"k": 1}]}`},
		{
			"long list", "{}", []Op{set("l", []string{long, long})},
			"{\n  \"l\": [\n    \"" + long + "\",\n    \"" + long + "\"\n  ]\n}",
		},
		{"odd key", `{"a": 1}`, []Op{set("é. \"", "\\\n\x01")}, `{"a": 1, "é. \"": "\\\n\u0001"}`},
	})
}

func TestJSONEdits(t *testing.T) {
	runEdits(t, JSON, []editCase{
		{"leaf updates keep foreign keys", `{"db": {"args": [1], "mine": 1, "env": {"A": "1", "B": "2"}}}`,
			[]Op{del("db/args"), set("db/env/A", "x")}, `{"db": {"mine": 1, "env": {"A": "x", "B": "2"}}}`},
		{
			"comments stay", "{\n  \"a\": 1,\n  // above\n  \"db\": 2 // beside\n}", []Op{del("db")},
			"{\n  \"a\": 1\n  // above\n  // beside\n}",
		},
		{"a line comment keeps its line break", "{\"a\": 1, // c\n \"db\": 2}", []Op{del("db")}, "{\"a\": 1 // c\n }"},
		{"a comment keeps its parent", `{"s": {/* c */ "db": 1}}`, []Op{del("s/db")}, `{"s": {/* c */}}`},
		{"a comment keeps its file", "// c\n{\"db\": 1}", []Op{del("db")}, "// c\n{}"},
		{"no memo prunes the file", `{"s": {"db": 1}, "l": ["x"]}`, []Op{del("s/db"), op(Drop, "l", "x")}, absent},
		{"rename", "{\n  \"a\": 1\n}", []Op{del("a"), set("b", 1), set("c", 1)}, "{\n  \"b\": 1,\n  \"c\": 1\n}"},
		{
			"nothing to do", `{"s": {}, "l": [{"b":1,"a":2.0}]}`,
			[]Op{del("s/db"), del("x/y"), op(Drop, "m", "x"), op(Add, "l", Object{{"a", 2}, {"b", 1}})},
			`{"s": {}, "l": [{"b":1,"a":2.0}]}`,
		},
		{"nothing to do in no file", absent, []Op{del("a")}, absent},
		{"duplicates elsewhere", `{"a": 1, "a": 2}`, []Op{set("b", 3)}, `{"a": 1, "a": 2, "b": 3}`},
	})
}

func TestStrict(t *testing.T) {
	for data, want := range map[string]bool{"": true, `{"a": "//,]"}`: true, `{"a": [1,]}`: false, "{} // c": false} {
		if got := parse(t, JSON, []byte(data)).Strict(); got != want {
			t.Errorf("%q: got %v", data, got)
		}
	}
}
