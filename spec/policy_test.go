package spec_test

import (
	"testing"

	"github.com/loadout/loadout/spec"
)

func TestPoliciesIn(t *testing.T) {
	const refused = -1
	for text, want := range map[string]int{
		"# policy {\nserver {{{":                      0,
		"\ufeffpolicy {\r\n}\r\n":                     1,
		"/* ours */ policy \"a\" {}\n policy b {}":    2,
		"unknown = 1\npolicy {}":                      1,
		"policy {\n":                                  refused,
		"policy { deny_host = [] }":                   refused,
		"policy { deny_hosts = [\"https://a/\"] }":    refused,
		"\xff\xfep\x00o\x00l\x00i\x00c\x00y\x00{\x00": refused,
	} {
		policies, err := spec.PoliciesIn(spec.Document{Name: "m.hcl", Data: []byte(text)})
		if (err != nil) != (want == refused) || err == nil && len(policies) != want {
			t.Errorf("%q: got %d policies and %v, want %d", text, len(policies), err, want)
		}
	}
}
