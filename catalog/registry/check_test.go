package registry

import (
	"strings"
	"testing"

	"github.com/loadout/loadout/spec"
)

func TestCheck(t *testing.T) {
	never := []string{
		"-y", "--registry=x", ".", "..", "./a", "../a", "/a", `C:\a`, "https://a.test/b", "a b", "a;b", "a\n",
	}
	for _, c := range []struct {
		field     string
		p         spec.Package
		good, bad string
	}{
		{
			"name", spec.Package{Registry: spec.NPM}, "a @a/b.js JSONStream @a/_b",
			"a/b @a @a/ @a/.. @a/b/c a@1 a.tgz a.TAR.gz file:a",
		},
		{"name", spec.Package{Registry: spec.PyPI}, "a A.b_c-d a[b,c]", "a- a==1 a@1 a[ a[] a[b]c a.whl a.tar.gz git+a"},
		{
			"name", spec.Package{Registry: spec.OCI},
			"a mcp/a:v1.2 localhost:5000/a__b/c a:1@sha256:" + strings.Repeat("0a", 32), "A a: a@sha256:0 a//b",
		},
		{
			"version", spec.Package{Registry: spec.NPM, Name: "a"}, "1.2.3 1.2.3-rc.1+b ^1.4 1||2 next *",
			"npm:b@1 a/b file:. a.tgz 1.0.0-a.tgz ^ ^1.2.3.4",
		},
		{
			"version", spec.Package{Registry: spec.PyPI, Name: "a"},
			"1 1!2.0rc1.post2 ^1.4 ~=1.4 >=1,<2 ==1.*", "next ~=1 1+a.whl >",
		},
		{"version", spec.Package{Registry: spec.OCI, Name: "a"}, "", "1"},
		{"bin", spec.Package{Registry: spec.NPM, Name: "a"}, "a mcp-server_1.js", "a/b $a"},
	} {
		samples := map[bool][]string{true: strings.Fields(c.good), false: append(strings.Fields(c.bad), never...)}
		for want, values := range samples {
			for _, value := range values {
				p := c.p
				*map[string]*string{"name": &p.Name, "version": &p.Version, "bin": &p.Bin}[c.field] = value
				if err := Check(p); (err == nil) != want {
					t.Errorf("%s %s %q: %v", p.Registry, c.field, value, err)
				}
			}
		}
	}
}

func TestExact(t *testing.T) {
	for version, want := range map[string][2]bool{
		"1.2.3": {true, true}, "1.2.3-rc.1": {true, true}, "1.4": {false, true}, "2.0.post1": {false, true},
		"": {}, "latest": {}, "^1.2.3": {}, "==1.2.3": {}, "1.*": {}, "1.2.3 - 2": {},
	} {
		got := [2]bool{
			Exact(spec.Package{Registry: spec.NPM, Version: version}),
			Exact(spec.Package{Registry: spec.PyPI, Version: version}),
		}
		if got != want {
			t.Errorf("%q on npm and PyPI: %v, want %v", version, got, want)
		}
	}
}
