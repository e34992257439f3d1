package spec_test

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/loadout/loadout/spec"
)

// TestMain fixes the seed. -rapid.seed picks another.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// anyText is made of what HCL, Value or Slot gives a meaning to.
var anyText = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{
	"$", "${", "$${", "%", "%{", "%%{", "{", "}", `"`, `\`, "\n", "\r", "\t", "\x00", " ", "a", "n", "é", "😀", "\u202e",
	"\U000e0041",
	`${env("A")}`, "(", ")", ", ", "~", "~1", "#", "/", "=", "for", "null", "\n<<<<<<< x",
}), 0, 6), func(pieces []string) string { return strings.Join(pieces, "") })

var someText = anyText.Filter(func(text string) bool { return text != "" })

var anyValue = rapid.Map(rapid.SliceOfN(rapid.OneOf(
	rapid.Map(anyText, spec.Literal),
	rapid.SampledFrom([]spec.Value{
		spec.Ref(spec.Env, "TOKEN"), spec.Ref(spec.Secret, "a-b"), spec.Ref(spec.WorkspaceRoot),
	}),
	rapid.Map(anyText, func(arg string) spec.Value { return spec.Ref(spec.CommandOutput, "op", arg) }),
), 0, 4), func(values []spec.Value) spec.Value { return spec.Value(spec.Join(values, "")) })

var anySlot = rapid.Custom(func(t *rapid.T) spec.Slot {
	slot := spec.Slot{Form: spec.Form(rapid.IntRange(int(spec.WholeFile), int(spec.Definition)).Draw(t, "form"))}
	slot.Path = anyText.Draw(t, "path") + "f"
	switch slot.Form {
	case spec.Definition:
		return spec.DefinitionSlot("server.db")
	case spec.Region:
		slot.Key = []string{"go-style"}
	case spec.Entry, spec.Member:
		slot.Key = rapid.SliceOfN(anyText, 1, 3).Draw(t, "key")
		if slot.Form == spec.Member {
			slot.Member = anyText.Draw(t, "member")
		}
	default:
	}
	return slot
})

func TestLiteralHoldsNoReference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := anyText.Draw(t, "text")
		if got, literal := spec.Literal(text).Text(); !literal || got != text {
			t.Fatalf("got %q, literal %v", got, literal)
		}
	})
}

func TestValueSurvivesAManifest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := anyValue.Draw(t, "value")
		manifest, err := decode("apps = [\"codex\"]\nserver \"s\" {\ncommand = \"x\"\nargs = [" + value.HCL() + "]\n}")
		if err != nil {
			t.Fatalf("%s: %v", value.HCL(), err)
		}
		if got := manifest.Find("server.s").Server.Args[0]; got != value {
			t.Fatalf("%s gave %q, want %q", value.HCL(), string(got), string(value))
		}
	})
}

func TestLockSurvivesEncoding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := spec.Lock{"server.s": {
			Pin: spec.Pin{Source: spec.Source{Location: "catalog:s"}, Tag: anyText.Draw(t, "tag"), Definition: &spec.Server{
				Package: spec.Package{Registry: spec.NPM, Name: "@a/b", Version: "1.10.0"},
				Args:    rapid.SliceOfN(anyValue, 1, 2).Draw(t, "args"),
				Env:     rapid.MapOfN(someText, anyValue, 1, 3).Draw(t, "env"),
			}},
			Outputs: []spec.Written{{Slot: anySlot.Draw(t, "slot"), Digest: "00ff"}},
		}}
		got, err := decodeLock(string(want.Encode()))
		if err != nil {
			t.Fatalf("%v\n%s", err, want.Encode())
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestSlotSurvivesItsTextForm(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := anySlot.Draw(t, "slot")
		var got spec.Slot
		if err := got.UnmarshalText([]byte(want.String())); err != nil || !cmp.Equal(want, got) {
			t.Fatalf("%q gave %#v, %v", want, got, err)
		}
	})
}

func TestSlotThatNamesNoPlace(t *testing.T) {
	for _, text := range []string{"", "/", "#", "a#", "a/#b", "#/key"} {
		if err := new(spec.Slot).UnmarshalText([]byte(text)); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
