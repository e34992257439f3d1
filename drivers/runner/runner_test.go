package runner_test

import (
	"strings"
	"testing"

	"github.com/loadout/loadout/drivers/runner"
)

func TestDownloads(t *testing.T) {
	for text, want := range map[string]string{
		"npx -y @s/a@1.2.3 b":                       "npm:@s/a 1.2.3",
		`C:\bin\NPX.cmd --registry r a`:             "npm:a",
		"npx -p a --package=b@2 program":            "npm:a, npm:b 2",
		"npx fine@npm:other@1":                      "npm:other 1",
		"npx owner/repo#v1":                         "github:owner/repo v1",
		"npx git@h.test:a/b.git":                    "git@h.test:a/b.git",
		"npx ./local":                               "",
		"npm --unknown value exec -- a":             "npm:a",
		"yarn workspace w dlx a":                    "npm:a",
		"npm run a":                                 "",
		"uvx --with b>=1,c a[cli]==1.0":             "pypi:a 1.0, pypi:b >=1, pypi:c",
		"uvx --from git+https://h.test/a@main tool": "git+https://h.test/a main",
		"uv tool run -p 3.12 a":                     "pypi:a",
		"uv run a":                                  "",
		"docker run -itp 80:80 --gpus all img:1 a":  "oci:img:1",
		"podman container run -p80 -dq --rm img":    "oci:img",
		"docker run -e":                             "",
		"node a":                                    "",
	} {
		line, _ := runner.Parse(strings.Fields(text))
		var got []string
		for _, d := range line.Downloads() {
			got = append(got, strings.TrimSpace(d.Package.Source()+d.Location+" "+d.Package.Version+d.Ref))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s downloads %q, want %s", text, got, want)
		}
	}
}

func TestOwnWords(t *testing.T) {
	// A | stands before what the runner starts, and a ? before a word that may also be a flag's value.
	for _, marked := range []string{
		"npx -y -p pkg | program -p x", "npx | run", "docker compose -p project run | app", "uv run | python -u a.py",
		"python3.12 -u | a.py -p x", "docker run --unknown ? img -u me", "docker run --unknown=1 | img", "npx -p |",
		"? db -p x",
	} {
		at := strings.IndexAny(marked, "|?")
		count, sure := runner.OwnWords(strings.Fields(marked[:at] + marked[at+1:]))
		if count != len(strings.Fields(marked[:at])) || sure != (marked[at] == '|') {
			t.Errorf("%s: got %d, %t", marked, count, sure)
		}
	}
}
