package main

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

func TestEveryExampleManifestIsApplied(t *testing.T) {
	var scripts []byte
	for _, name := range []string{"examples", "quickstart", "manual/updates_following_a_repository"} {
		script, err := os.ReadFile("testdata/" + name + ".txtar")
		if err != nil {
			t.Fatal(err)
		}
		scripts = append(append(scripts, script...), "\ncopydir \n"...)
	}
	manifests, _ := filepath.Glob("../../examples/*/extensions.hcl")
	if manifests == nil {
		t.Fatal("there are no examples")
	}
	applies := regexp.MustCompile(`(?m)^exec loadout .*apply`)
	applied := map[string]bool{}
	for _, part := range regexp.MustCompile(`(?m)^copydir `).Split(string(scripts), -1) {
		name := regexp.MustCompile(`^\$EXAMPLES/(\S+)`).FindStringSubmatch(part)
		if name != nil && applies.MatchString(part) {
			applied[name[1]] = true
		}
	}
	for _, manifest := range manifests {
		if name := filepath.Base(filepath.Dir(manifest)); !applied[name] {
			t.Errorf("no script copies and applies examples/%s; add it to testdata/examples.txtar", name)
		}
	}
}
