package edit

import "testing"

func TestTOMLAdditions(t *testing.T) {
	one := []Op{set("s/db", Object{{"k", 1}})}
	runAdditions(t, TOML, []editCase{
		{"new file", absent, []Op{set("s/db", db), set("s/a.b", Object{})},
			"[s.db]\ncommand = \"npx\"\nargs = [\"-y\", \"a<b\"]\nenv = { A = \"1\" }\n\n[s.\"a.b\"]\n"},
		{"empty file", "", one, "[s.db]\nk = 1\n"},
		{"comments and unknown keys", "# mine\nmodel = 'x' # why\n\n[[other]]\nt = \"\"\"\n[s.db]\n\"\"\"\n", one,
			"# mine\nmodel = 'x' # why\n\n[[other]]\nt = \"\"\"\n[s.db]\n\"\"\"\n\n[s.db]\nk = 1\n"},
		{
			"BOM, CRLF and no final newline", "\ufeffa = 1\r\nb = 2", one, "\ufeffa = 1\r\nb = 2\r\n\r\n[s.db]\r\nk = 1",
		},
		{"empty header", "[s]\n", one, "[s]\n\n[s.db]\nk = 1\n"},
		{"inline parent", "s = { mine = {} }\n", one, "s = { mine = {}, db = { k = 1 } }\n"},
		{"empty inline parent", "s = {}\n", one, "s = { db = { k = 1 } }\n"},
		{"dotted parent", "s.mine.k = 1\n", one, "s.mine.k = 1\n\n[s.db]\nk = 1\n"},
		{
			"key in a dotted table", "[s]\n  db.k = 1\n  z = 1\n", []Op{set("s/db/env/A", 1)},
			"[s]\n  db.k = 1\n  db.env = { A = 1 }\n  z = 1\n",
		},
		{"dotted key in an inline table", "s = { db.k = 1 }", []Op{set("s/db/j", 2)}, "s = { db.k = 1, db.j = 2 }"},
		{"key in an implied table", "[s.db.env]\nA = 1\n", []Op{set("s/db/k", 1)}, "[s.db.env]\nA = 1\n\n[s.db]\nk = 1\n"},
		{"key under a keyless header", "[s]\n[s.db]\n", []Op{set("s/k", 1)}, "[s]\nk = 1\n[s.db]\n"},
		{"root key", "# top\n\n# about t\n[t]\n", []Op{set("k", true)}, "# top\nk = true\n\n# about t\n[t]\n"},
		{"multi-line array", "l = [\n  'a', # c\n]\n", []Op{op(Add, "l", "b")}, "l = [\n  'a', # c\n  \"b\",\n]\n"},
		{
			"new list of tables", "a = 1\n", []Op{op(Add, "skills/config", Object{{"k", 1}})},
			"a = 1\n\n[[skills.config]]\nk = 1\n",
		},
		{"list of tables", "[[c]]\nk = 0\n", []Op{op(Add, "c", Object{{"k", 1}})}, "[[c]]\nk = 0\n\n[[c]]\nk = 1\n"},
	})
}

func TestTOMLEdits(t *testing.T) {
	const scattered = "[s.db]\nk = 1\nmine = 2\n\n[other]\nx = 1\n\n[ s . 'db' . env ]\nA = '''\nold'''\n"
	runEdits(t, TOML, []editCase{
		{"remove a scattered table", scattered, []Op{del("s/db")}, "[other]\nx = 1\n"},
		{"leaf updates keep foreign keys", scattered, []Op{del("s/db/k"), set("s/db/env/A", "new")},
			"[s.db]\nmine = 2\n\n[other]\nx = 1\n\n[ s . 'db' . env ]\nA = \"new\"\n"},
		{
			"replace a table in place", scattered, []Op{set("s/db", Object{{"k", 2}, {"j", 3}})},
			"[s.db]\nk = 2\nj = 3\n\n[other]\nx = 1\n",
		},
		{"replace a table by a scalar", "[s]\nk = 1\n", []Op{set("s", 1)}, "s = 1\n"},
		{"remove dotted keys", "s.db.a = 1\nx = 1\ns.db.b = [\n1]\n", []Op{del("s/db")}, "x = 1\n"},
		{
			"comments stay", "# above\n[s.db] # beside\nk = 1 # why\n# below\n", []Op{del("s/db")},
			"# above\n# beside\n# why\n# below\n",
		},
		{"no memo prunes the file", "[s]\n\n[s.db]\nk = 1\n", []Op{del("s/db")}, absent},
		{"a respelled number is equal", "t = 10.0\n", []Op{set("t", 10)}, "t = 10.0\n"},
		{"a large number", "", []Op{set("t", 1e20)}, "t = 100000000000000000000.0\n"},
	})
}
