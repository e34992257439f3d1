package secret

import (
	"encoding/base64"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestMask(t *testing.T) {
	for _, c := range []struct{ value, text, want string }{
		{"canary", "a canary, canarycanary", "a ***, ***"},
		{"8080", "port 8080", "port 8080"},
		{`pa"ss<wo/rd`, `"pa\"ss<wo/rd" "pa\"ss\u003cwo\/rd"`, `"***" "***"`},
		{"pass word&", "?a=pass+word%26&b=pass%20word%26", "?a=***&b=***"},
		{"canary", "Y2FuYXJ5", "***"},
		{"first line\r\nsecond line", "> second line\n", "> ***\n"},
		{"postgres://app:s3cr%40t!@db/main", "bad password s3cr@t! for app", "bad password *** for app"},
		{"app:hunter22@tcp(db)/main", "hunter22", "***"},
		{"host=db password='hunter 22'", "hunter 22", "***"},
		{"Server=db;Pwd=hunter22;", "hunter22", "***"},
		{"Bearer abcdef123", "token abcdef123", "token ***"},
		{"", "ghp_" + strings.Repeat("a", 36) + " left", "*** left"},
	} {
		var m Masker
		m.Add(c.value)
		if m.Mask(c.text) != c.want {
			t.Errorf("with %q, %q gives %q, want %q", c.value, c.text, m.Mask(c.text), c.want)
		}
	}
}

func TestOverlappingValuesLeaveNothing(t *testing.T) {
	var m Masker
	m.Add("abcdefgh")
	m.Add("efghijkl")
	if got := m.Mask("<abcdefghijkl>"); got != "<***>" {
		t.Error(got)
	}
}

func TestMaskInsideBase64(t *testing.T) {
	var m Masker
	m.Add("a-long-password")
	for _, user := range []string{"a:", "ab:", "abc:"} {
		got := m.Mask(base64.StdEncoding.EncodeToString([]byte(user + "a-long-password")))
		if !strings.Contains(got, mask) || len(got) > 12 {
			t.Errorf("after %q: %s", user, got)
		}
	}
}

func TestWriterMasksHoweverTheTextIsCut(t *testing.T) {
	var m Masker
	long := strings.Repeat("0123456789", 2000) + "!"
	m.Add("canary-value")
	m.Add(long)
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 8 {
		words := []string{
			"canary-value ", "canary ", long + " ", "ghp_" + strings.Repeat("a", 36) + " ", strings.Repeat("x ", 900), "\n",
		}
		var text, got strings.Builder
		for range 60 {
			text.WriteString(words[random.IntN(len(words)-round%2)])
		}
		w := m.Writer(&got)
		for rest := text.String(); rest != ""; {
			n := min(len(rest), 1+random.IntN(1<<random.IntN(17)))
			if _, err := w.Write([]byte(rest[:n])); err != nil {
				t.Fatal(err)
			}
			rest = rest[n:]
			if len(w.(*maskWriter).pending) > 256<<10 {
				t.Fatal("the writer holds on to its input")
			}
		}
		if err := w.Close(); err != nil || got.String() != m.Mask(text.String()) {
			t.Fatalf("round %d: %v, or the result differs from Mask", round, err)
		}
	}
}
