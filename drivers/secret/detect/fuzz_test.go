package detect

import (
	"net/url"
	"strings"
	"testing"

	"github.com/loadout/loadout/spec"
)

func FuzzDetect(f *testing.F) {
	for _, text := range []string{
		`{"quote":"'"}`, `a: {"key":"'x"}`, "A_KEY='a\nb' -p \"c\\\n--user d:e\nx://u:p@h?token=1 [\"-p\", 'x'],",
		`db -p a\ --user b:c`, "sh -c token=<A>;Bearer\x00 " + random, "https://a:b@h.test#@i.test/" + random,
		"me:pw@tcp(h.test)/d", "ghp_" + strings.Repeat("a", 36),
		"-----BEGIN PRIVATE KEY-----\n" + strings.Repeat("Ab1/", 16) + "\n",
	} {
		f.Add("API_KEY", text)
		f.Add("-c", text)
	}
	f.Fuzz(func(t *testing.T, name, text string) {
		checkSpans(t, text, inText(text))
		checkSpans(t, text, inDocument(text))
		checkSpans(t, text, inHeader(name, text))
		checkSpans(t, text, inVariable(name, text))
		checkSpans(t, text, PrivateKeys(text))
		checkSpans(t, text, shaped(text))
		words := append([]string{name, text}, strings.Split(text, " ")...)
		server := spec.Server{Command: spec.Literal(text), URL: spec.Literal(text)}
		for i, spans := range inArguments(words) {
			checkSpans(t, words[i], spans)
			server.Args = append(server.Args, spec.Literal(words[i]))
		}
		server.Env = namedValues{name: spec.Literal(text)}
		server.Headers, server.OAuth.ClientSecret = server.Env, server.URL
		same := Replace(server, func(found Found) spec.Value { return spec.Literal(found.Text) })
		if got, _ := withHoles(same.URL); got != text {
			t.Errorf("replacing each secret in %q with itself gives %q", text, got)
		}

		// A diff pairs each line with its masked form, so masking may not join lines.
		if strings.Count(Mask(text), "\n") != strings.Count(text, "\n") || len(MaskInPlace(text)) != len(text) {
			t.Errorf("%q gives %q", text, Mask(text))
		}
		u, err := url.Parse(text)
		if err == nil && u.Scheme == "https" && strings.Contains(text, u.Host) && !strings.ContainsAny(u.Host, ":;") {
			if masked := MaskValue(name, text); !strings.Contains(masked, u.Host) {
				t.Errorf("%q loses its host in %q", text, masked)
			}
		}
		MaskArguments(words)
		MaskServer(server)
		MaskTokens([]byte(text))
		MayHoldSecret(server)
		InVariable(name, text)
		Parts(text)
		GrantsAccess(text)
		HasPlaceholder(text)
		Words(text)
	})
}

// checkSpans checks that spans are in range, and in order once they are ready to be masked.
func checkSpans(t *testing.T, text string, spans []Span) {
	t.Helper()
	for _, span := range spans {
		if span.Start < 0 || span.End < span.Start || span.End > len(text) {
			t.Fatalf("%v is no stretch of %q", span, text)
		}
	}
	done := 0
	for _, span := range apart(text, sparingHosts(text, spans)) {
		if span.Start < done || span.End <= span.Start || span.End > len(text) {
			t.Fatalf("%v is out of order in %q", span, text)
		}
		done = span.End
	}
}
