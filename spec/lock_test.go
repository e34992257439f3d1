package spec_test

import (
	"strings"
	"testing"

	"github.com/loadout/loadout/spec"
)

func decodeLock(text string) (spec.Lock, error) {
	return spec.DecodeLock(spec.Document{Name: spec.LockFile, Data: []byte(text)})
}

func TestMergedLockKeepsBothSides(t *testing.T) {
	const merged = `format = 1
skill "pdf" {
  commit = "abc"
  outputs = {
<<<<<<< HEAD
    "a/pdf/" = "ours"
||||||| base
    "a/pdf/" = "base"
=======
    "a/pdf/" = "theirs"
>>>>>>> topic
  }
}
<<<<<<< HEAD
=======
rule "new" {
  commit = "def"
}
>>>>>>> topic
`
	for _, text := range []string{merged, "\ufeff" + strings.ReplaceAll(merged, "\n", "\r\n")} {
		lock, err := decodeLock(text)
		if err != nil {
			t.Fatal(err)
		}
		pdf := lock["skill.pdf"]
		if len(pdf.Outputs) != 2 || pdf.Outputs[0].Digest != "ours" || pdf.Outputs[1].Digest != "theirs" ||
			pdf.Pin.Commit != "abc" || lock["rule.new"].Pin.Commit != "def" {
			t.Errorf("got %+v", lock)
		}
	}
}

func TestLockFaults(t *testing.T) {
	for text, want := range map[string]string{
		"skill \"a\" {\n<<<<<<< HEAD\ncommit = \"1\"\n=======\ncommit = \"2\"\n>>>>>>> b\n}": "pin skill.a differently",

		"format = 99\nfuture {}": "Upgrade loadout",
		"format = 1\nskill {":    spec.LockFile + ":2",

		"skill \"a\" { commit = \"1\" }\nskill \"a\" { commit = \"2\" }": "Pinned twice",
	} {
		if _, err := decodeLock(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

func TestSameLockIgnoresOnlyLayout(t *testing.T) {
	encoded := spec.Lock{"skill.a": {Pin: spec.Pin{Commit: "abc"}}}.Encode()
	restyled := "\ufeff" + strings.NewReplacer("\n", "\r\n", " = ", "   = ").Replace(string(encoded))
	if !spec.SameLock([]byte(restyled), encoded) {
		t.Error("layout counts as a difference")
	}
	if spec.SameLock([]byte(strings.Replace(restyled, "abc", "abd", 1)), encoded) {
		t.Error("another commit counts as the same")
	}
}

func TestDisputedPinIsNamedWithItsLine(t *testing.T) {
	conflict := func(commit string) string {
		return "<<<<<<< HEAD\ncommit = \"a\"\n=======\ncommit = \"" + commit + "\"\n>>>>>>> topic\n}\n"
	}
	_, err := decodeLock("skill \"agreed\" {\n" + conflict("a") + "skill \"pdf\" {\n" + conflict("b"))
	if err == nil || !strings.Contains(err.Error(), ":9: the two sides of a merge pin skill.pdf differently") {
		t.Errorf("got %v", err)
	}
}
