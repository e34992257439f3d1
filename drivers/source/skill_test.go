package source_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/loadout/loadout/drivers/source"
	"github.com/loadout/loadout/drivers/source/gittest"
)

func TestHidden(t *testing.T) {
	const scotland = "🏴\U000E0067\U000E0062\U000E0073\U000E0063\U000E0074\U000E007F"
	for text, want := range map[string]rune{
		"plain":                          0,
		"\ufeffafter a mark":             0,
		"👩\u200d💻 ❤\ufe0f\u200d🔥":        0,
		"می\u200cخواهم \u200f a\u200e":   0,
		"葛\U000E0100 " + scotland:        0,
		"cut \xf0\x9f 🏴":                 0,
		"a\U000E0041":                    0xE0041,
		"a\u202eb":                       0x202E,
		"a\u2066b":                       0x2066,
		scotland + "\U000E0061":          0xE0061,
		"🏴\U000E0067\U000E0062":          0xE0067,
		"😀\ufe01\ufe02\ufe03":            0xFE01,
		"a\U000E0151b":                   0xE0151,
		"a\u200b\u200c\u200b\u200db":     0x200B,
		"a\u3164\u2062\u2064 fillers ok": 0x3164,
	} {
		if found, ok := source.Hidden([]byte(text)); found.Rune != want || ok != (want != 0) {
			t.Errorf("%+q: found %U, want %U", text, found.Rune, want)
		}
	}
	found, _ := source.Hidden([]byte("one\r\n" + strings.Repeat("x", 100) + "\x1b\u202ey\r\nthree"))
	if want := strings.Repeat("x", 23) + "<U+001B><U+202E>y"; found.Line != 2 || found.Excerpt != want {
		t.Errorf("got %+v", found)
	}
}

func TestFrontMatter(t *testing.T) {
	for text, want := range map[string]string{
		"k: Use when: testing":     "Use when: testing",
		"k: a#b # comment":         "a#b",
		`k: "a\tb"`:                "a\tb",
		`k: "Quoted" and more`:     `"Quoted" and more`,
		"k: >\n  a\n  b\n\nz: 1":   "a b",
		"k: |-\n  a\n\n  b: c":     "a\n\nb: c",
		"k: one\n  two: three":     "one two: three",
		"bad: [\nk: 'it''s'":       "it's",
		"k: [file]":                "[file]",
		"k: 1.10":                  "1.10",
		"k:":                       "",
		`"k": quoted key`:          "quoted key",
		"{k: flow}":                "flow",
		"  k: indented\n  z: 1":    "indented",
		"a: &x shared\nk: *x":      "shared",
		"m:\n  k: inner\nk: outer": "outer",
	} {
		clean := "---\n" + text + "\n---\nbody"
		for _, saved := range []string{clean, "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n")} {
			front, body := source.SplitFrontMatter([]byte(saved))
			if got := front.String("k"); got != want || !front.Has("k") || front.Has("other") || string(body) != "body" {
				t.Errorf("%q: got %q and body %q, want %q", saved, got, body, want)
			}
		}
	}
	for _, text := range []string{
		"k: *.go, *.{js,ts}", `k: "*.go,*.{js,ts}"`, `k: ["*.go", '*.{js,ts}']`, "k: [*.go, *.{js,ts}]",
		"k:\n- '*.go'\n- '*.{js,ts}'", "k:\n  - *.go\n  - *.{js,ts}",
	} {
		front, _ := source.SplitFrontMatter([]byte("---\n" + text + "\n---"))
		if got := front.List("k"); !slices.Equal(got, []string{"*.go", "*.{js,ts}"}) {
			t.Errorf("%q: got %q", text, got)
		}
	}
	for _, text := range []string{"", "k: v\n---\n", "---\nk: never closed\n"} {
		if front, body := source.SplitFrontMatter([]byte(text)); front.Has("k") || string(body) != text {
			t.Errorf("%q: body %q", text, body)
		}
	}
}

func inspect(t *testing.T, files gittest.Files) (source.Skill, error) {
	tree, err := embed(files).Tree("", source.LocalLimits)
	must(t, err)
	return source.InspectSkill("demo", tree)
}

const header = "---\nname: demo\ndescription: Shows\n"

func TestSkillRuns(t *testing.T) {
	skill, err := inspect(t, gittest.Files{
		"SKILL.md": {Data: header + "allowed-tools: Bash(git:*) Read\nhooks:\n  Stop: []\n---\n" +
			"Mind `#REF!` and `x`. Now: !`git status`\n```!\ndate\n```\n"},
		"a.py": {}, "b": {Exec: true}, "c.sh": {}, "d.JS": {},
		"font.ttf": {Data: "\x00\u202e"}, "doc.pdf": {Data: "%PDF-1.4\n\xe2\xe3\u202e"},
	})
	must(t, err)
	want := []string{
		"4 scripts: a.py, b, c.sh and 1 more", "hooks", "inline command: git status",
		"inline command: date", "allowed-tools: Bash(git:*) Read",
	}
	if !slices.Equal(skill.Runs, want) || skill.Name != "demo" || skill.Description != "Shows" || skill.Warnings != nil {
		t.Errorf("got %q", skill)
	}
}

func TestSkillWarnings(t *testing.T) {
	for text, want := range map[string]string{
		"---\nname: other\ndescription: d\n---\n": `names the skill "other"`,
		"---\nname: demo\n---\n":                  "no description",
		"---\ndescription: d\n---\n":              "no name",
	} {
		skill, err := inspect(t, gittest.Files{"SKILL.md": {Data: text}})
		if err != nil || len(skill.Warnings) != 1 || !strings.Contains(skill.Warnings[0], want) {
			t.Errorf("%q: %q, %v", text, skill.Warnings, err)
		}
	}
}

func TestSkillRefusals(t *testing.T) {
	for want, files := range map[string]gittest.Files{
		"skill.md has the wrong letter case": {"skill.md": {}},
		"such as skills/a":                   {"skills/a/SKILL.md": {}},
		"UTF-16":                             {"SKILL.md": {Data: "\xff\xfe-\x00"}},
		"SKILL.md:5: hidden character":       {"SKILL.md": {Data: header + "---\n\x00\U000E0041"}},
		`notes:1: hidden character U`:        {"SKILL.md": {}, "notes": {Data: "caf\xe9 \u202e"}},
		"a<U+202E>: hidden":                  {"SKILL.md": {}, "a\u202e": {}},
	} {
		_, err := inspect(t, files)
		wantError(t, err, want)
	}
}
