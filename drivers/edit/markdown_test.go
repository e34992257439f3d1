package edit

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func region(name, body string) string {
	return "<!-- loadout:begin " + name + " -->\n" + body + "<!-- loadout:end " + name + " -->\n"
}

func TestMarkdownAdditions(t *testing.T) {
	one, ours := []Op{set("a", "x")}, region("a", "x\n")
	example := "```md\n" + region("a", "example\n") + "```\n"
	halves := "```\n<!-- loadout:begin a -->\n```\nthen\n```\n<!-- loadout:end a -->\n```\n"
	inList := "- ```\n  code\n  ```\n\n" + example
	runAdditions(t, Markdown, []editCase{
		{"new file", absent, []Op{set("a", "x\r\n"), set("b", "")}, ours + "\n" + region("b", "")},
		{"empty file", "", one, ours},
		{"hand-written", "# Mine\n", one, "# Mine\n\n" + ours},
		{"BOM and CRLF", "\ufeff# Mine\r\n", one, "\ufeff" + strings.ReplaceAll("# Mine\n\n"+ours, "\n", "\r\n")},
		{"no final newline", "# Mine", one, "# Mine\n\n" + strings.TrimSuffix(ours, "\n")},
		{"markers in a fence", example, one, example + "\n" + ours},
		{"markers in two fences", halves, one, halves + "\n" + ours},
		{"fence in a list", inList, one, inList + "\n" + ours},
		{
			"unclosed fences", "```\nmine\n", []Op{set("a", "x"), set("b", "```")},
			"```\nmine\n\n" + ours + "\n" + region("b", "```\n"),
		},
		{"markers in a body", absent, []Op{set("a", "<!-- loadout:end a -->")}, region("a", "\\<!-- loadout:end a -->\n")},
	})
}

func TestMarkdownEdits(t *testing.T) {
	runEdits(t, Markdown, []editCase{
		{
			"update in place", "top\n" + region("a", "x\n") + "end\n", []Op{set("a", "y")},
			"top\n" + region("a", "y\n") + "end\n",
		},
		{"remove between paragraphs", "top\n\n" + region("a", "x\n") + "\nend\n", []Op{del("a")}, "top\n\nend\n"},
		{
			"unclosed fence before, closed one after", "```\n\n" + region("a", "x\n") + "```go\n```\n", []Op{del("a")},
			"```\n```go\n```\n",
		},
	})
}

func TestBrokenMarkers(t *testing.T) {
	const begin, end = "<!-- loadout:begin a -->\n", "<!-- loadout:end a -->\n"
	for data, want := range map[string]string{
		"x\n" + begin:                     "2: a begin marker has no end marker",
		end:                               "1: an end marker has no begin marker",
		region("a", region("b", "")):      "2: a region begins inside the one from line 1",
		region("a", "") + region("a", ""): "3: a region of this name appears twice",
		region("b", end):                  "2: the end marker does not match the begin marker on line 1",
	} {
		_, err := Parse(Markdown, []byte(data))
		if bad, ok := errors.AsType[*MarkerError](err); !ok || bad.Error() != want {
			t.Errorf("%q: got %v, want %s", data, err, want)
		}
	}
}

func TestOnlyAConflictAroundRegionsIsAFault(t *testing.T) {
	const conflict = "<<<<<<< HEAD\n%s=======\n%s>>>>>>> other\n"
	region := func(name, text string) string {
		return "<!-- loadout:begin " + name + " -->\n" + text + "<!-- loadout:end " + name + " -->\n"
	}
	example := fmt.Sprintf(conflict, "ours\n", "theirs\n")
	for text, fault := range map[string]bool{
		example + "\n" + region("a", "A\n") + "\n" + example: false,
		region("a", example): false,
		region("a", "<<<<<<< HEAD\n") + "\n" + region("b", ">>>>>>> other\n"):    false,
		"Text\n" + fmt.Sprintf(conflict, region("a", "A\n"), region("b", "B\n")): true,
		"Text\n" + fmt.Sprintf(conflict, "mine\n", region("b", "B\n")):           true,
	} {
		_, err := Parse(Markdown, []byte(text))
		if merge, is := errors.AsType[*MergeError](err); is != fault || !is && err != nil || is && merge.Line != 2 {
			t.Errorf("%q: %v", text, err)
		}
	}
}
