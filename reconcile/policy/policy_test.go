package policy_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/loadout/loadout/reconcile/policy"
	"github.com/loadout/loadout/spec"
)

// verdict judges the one item of a manifest by one rule.
func verdict(t *testing.T, rule, kind, body string) *policy.Violation {
	t.Helper()
	text := "policy {\n" + rule + "\n}\napps = []\n" + kind + " \"x\" {\n" + strings.ReplaceAll(body, " ;; ", "\n") + "\n}\n"
	m, err := spec.Decode(spec.Project, []spec.Document{{Name: "m.hcl", Data: []byte(text)}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	d, policies := m.Items[0], policy.Policies(m.Policies)
	item := &spec.Item{Address: d.Address, Source: d.Source}
	return cmp.Or(policies.Source(item, d.Source), policies.Server(item, d.Server), policies.Content(item))
}

func TestSpellingsOfOneSource(t *testing.T) {
	spellings := []string{
		"github:acme/kit", "github:Acme/Kit.git", "https://GitHub.com/acme/kit/",
		"https://github.com:443/acme/kit.git", "git@github.com:acme/kit.git",
		"ssh://git@github.com:22/acme/kit", "https://www.github.com./x/../acme/%6bit",
	}
	for _, pattern := range append(spellings, "github:acme/*", "github.com/acme/*", "https://*.com/acme/*", "*") {
		for _, source := range spellings {
			if verdict(t, `deny_sources = ["`+pattern+`"]`, "skill", `source = "`+source+`"`) == nil {
				t.Errorf("%s does not deny %s", pattern, source)
			}
			if v := verdict(t, `allow_sources = ["`+pattern+`"]`, "skill", `source = "`+source+`"`); v != nil {
				t.Errorf("%s does not allow %s: %v", pattern, source, v)
			}
		}
	}
}

func TestRules(t *testing.T) {
	const pass, fail = true, false
	for _, c := range []struct {
		rule, kind, body string
		passes           bool
	}{
		{`allow_sources = []`, "skill", `source = "github:a/b"`, fail},
		{`allow_sources = ["github:acme/*"]`, "skill", `source = "github:acme-evil/b"`, fail},
		{`allow_sources = ["github:acme/*"]`, "skill", `source = "https://github.com/acme/../evil/b"`, fail},
		{`allow_sources = ["github:acme/*"]`, "skill", `source = "https://github.com@evil.example/acme/b"`, fail},
		{`allow_sources = ["https://*.acme.example/*"]`, "skill", `source = "https://evil.example/x.acme.example/b"`, fail},
		{`allow_sources = ["./*"]`, "skill", `source = "./skills/a"`, pass},
		{`allow_sources = ["./*"]`, "skill", `source = "./../a"`, fail},
		{`deny_sources = ["http://*"]`, "skill", `source = "https://h.example/a.git"`, pass},
		{`deny_sources = ["http://*"]`, "skill", `source = "http://h.example/a.git"`, fail},
		{`deny_sources = ["github:a/b"]`, "skill", `source = "https://github.com/a/b/archive/main.zip"`, fail},
		{`deny_sources = ["github:a/b"]`, "skill", `source = "github:a/bc"`, pass},
		{`deny_hosts = ["*.example"]`, "skill", `source = "git@h.example:a.git"`, fail},

		{`deny_sources = ["npm:bad"]`, "server", `command = "npx" ;; args = ["bad"]`, fail},
		{`deny_sources = ["npm:@s/*"]`, "server",
			`command = "/usr/bin/npx" ;; args = ["--registry", "r", "-y", "@s/bad@1.0.0"]`, fail},
		{`deny_sources = ["npm:bad"]`, "server", `command = "npx" ;; args = ["fine@npm:bad"]`, fail},
		{`deny_sources = ["npm:bad"]`, "server", `command = "sh" ;; args = ["-c", "cd x && A=1 pnpm dlx bad"]`, fail},
		{`deny_sources = ["npm:bad"]`, "server", `command = "npx" ;; args = ["fine", "bad"]`, pass},
		{`deny_sources = ["github:a/b"]`, "server",
			`command = "uvx" ;; args = ["--from", "git+https://github.com/a/b@main", "b"]`, fail},
		{`deny_sources = ["pypi:bad-one"]`, "server", `command = "uvx" ;; args = ["--with", "Bad_One>=1", "fine"]`, fail},
		{`deny_sources = ["oci:docker.io/mcp/*"]`, "server",
			`command = "docker" ;; args = ["run", "-i", "-e", "A", "--rm", "mcp/x:1"]`, fail},
		{`allow_sources = ["npm:@s/*"]`, "server", `source = "npm:@s/x"`, pass},
		{`allow_sources = ["npm:*"]`, "server", `command = "npx" ;; args = [env("P")]`, fail},

		{`deny_commands = ["curl"]`, "server", `command = "C:\\bin\\CURL.exe"`, fail},
		{`deny_commands = ["/usr/bin/curl"]`, "server", `command = "curl"`, fail},
		{`deny_commands = ["curl"]`, "server", `command = "env" ;; args = ["A=1", "curl"]`, fail},
		{`deny_commands = ["docker"]`, "server", `source = "oci:mcp/x:1"`, fail},
		{`deny_commands = ["op"]`, "server", `command = "x" ;; env = { A = command_output("op", "read") }`, fail},
		{`allow_commands = ["/opt/*"]`, "server", `command = "/opt/../tmp/x"`, fail},
		{`allow_commands = ["node"]`, "server", `command = "/usr/bin/node"`, pass},
		{`allow_commands = ["node tools/*"]`, "server", `command = "node" ;; args = ["other.js"]`, fail},
		{`allow_commands = ["n*"]`, "server", `command = "n${env("X")}"`, fail},

		{`allow_hosts = ["*.a.example"]`, "server", `url = "https://M.A.example.:8443/${env("P")}"`, pass},
		{`allow_hosts = ["a.example:443"]`, "server", `url = "https://a.example/"`, pass},
		{`allow_hosts = ["a.example:443"]`, "server", `url = "https://a.example:8443/"`, fail},
		{`allow_hosts = ["*.a.example"]`, "server", `url = "https://${env("H")}.a.example/"`, fail},
		{`allow_hosts = ["a.example"]`, "server", `url = "https://a.example${env("H")}"`, fail},
		{`allow_hosts = ["a.example"]`, "server", `url = env("URL")`, fail},
		{`allow_hosts = ["a.example"]`, "server", `command = "npx" ;; args = ["mcp-remote", "https://b.example/mcp"]`, fail},
		{`deny_hosts = ["::1"]`, "server", `url = "http://[0:0::1]:80/"`, fail},

		{`require_pins = true`, "skill", `source = "github:a/b" ;; ref = "main"`, fail},
		{`require_pins = true`, "skill", `source = "github:a/b" ;; version = "1.2.3"`, pass},
		{`require_pins = true`, "server", `source = "npm:x" ;; version = "^1.2.3"`, fail},
		{`require_pins = true`, "server", `source = "npm:x" ;; version = "1.2.3"`, pass},
		{`require_pins = true`, "server", `command = "npx" ;; args = ["x@latest"]`, fail},
		{`require_pins = true`, "server", `command = "uvx" ;; args = ["x==1.2"]`, pass},
		{`require_pins = true`, "server", `source = "oci:x:1"`, fail},
		{`require_signatures = true`, "skill", `source = "github:a/b"`, fail},
		{`require_signatures = true`, "skill", `source = "https://h.example/a.zip"`, fail},
		{`require_signatures = true`, "skill", `source = "./a"`, pass},
	} {
		v := verdict(t, c.rule, c.kind, c.body)
		attribute, _, _ := strings.Cut(c.rule, " ")
		if (v == nil) != c.passes || v != nil && v.Rule != "policy, "+attribute+" at m.hcl:2" {
			t.Errorf("%s, with %s: got %v", c.rule, c.body, v)
		}
	}
}
