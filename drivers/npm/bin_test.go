package npm

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/loadout/loadout/drivers/program"
	"github.com/loadout/loadout/spec"
)

var server = spec.Package{Registry: spec.NPM, Name: "@team/server", Version: "1.0.0"}

// alreadyInstalled gives a host that has the package and a node, but no npm.
func alreadyInstalled(t testing.TB, manifest string) (host spec.Host, root, node string) {
	home := t.TempDir()
	node = filepath.Join(home, "node")
	if runtime.GOOS == "windows" {
		node += ".exe"
	}
	write(t, node, "")
	host = spec.Host{Home: home, Env: []string{"PATH=" + home}}
	write(t, filepath.Join(Dir(host, server), receiptName), `{"format": 1, "folder": "i-a"}`)
	root = packageRoot(filepath.Join(Dir(host, server), "i-a"), server)
	for name, content := range map[string]string{
		"package.json": manifest,
		"a.js":         "",
		"bin/b":        "#!/usr/bin/env node\r\n",
		"flags":        "#!/usr/bin/env -S node --no-warnings\n",
		"shell.js":     "#!/bin/sh\n",
		"native.js":    "\x7fELF\x00",
	} {
		write(t, filepath.Join(root, name), content)
	}
	return host, root, node
}

func TestCommandLine(t *testing.T) {
	for _, c := range []struct{ manifest, bin, want string }{
		{`{"bin": "./a.js"}`, "", "node a.js"},
		{`{"bin": {"x": "bin/b", "y": "bin/b"}}`, "", "node bin/b"},
		{`{"bin": {"x": "a.js", "server": "bin/b"}}`, "", "node bin/b"},
		{`{"bin": {"x": "a.js", "server": "bin/b"}}`, "x", "node a.js"},
		{`{"directories": {"bin": "bin"}}`, "", "node bin/b"},
		{`{"bin": "../../a.js"}`, "", "node a.js"},
		{`{"bin": "flags"}`, "", "node --no-warnings flags"},
		{`{"bin": "shell.js"}`, "", "shell.js"},
		{`{"bin": "native.js"}`, "", "native.js"},
		{`{"bin": {"x": "a.js", "y": "bin/b"}}`, "", `set bin to one of ["x" "y"]`},
		{`{"bin": "built.js"}`, "", "set install_scripts = true"},
		{`{}`, "", "has no program to run"},
	} {
		host, root, node := alreadyInstalled(t, c.manifest)
		p := server
		p.Bin = c.bin
		command, err := Install(t.Context(), host, p, nil)
		shorten := strings.NewReplacer(node, "node", root+string(os.PathSeparator), "")
		got := filepath.ToSlash(shorten.Replace(strings.Join(command, " ")))
		if got != c.want && !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: %q, %v; want %s", c.manifest, got, err, c.want)
		}
	}
}

func TestMissingPrograms(t *testing.T) {
	host, _, _ := alreadyInstalled(t, `{"bin": "a.js"}`)
	withScripts := server
	withScripts.InstallScripts = true
	for want, attempt := range map[string]struct {
		host spec.Host
		p    spec.Package
	}{"node": {spec.Host{Home: host.Home}, server}, "npm": {host, withScripts}} {
		_, err := Install(t.Context(), attempt.host, attempt.p, nil)
		if missing, ok := errors.AsType[*program.Missing](err); !ok || missing.Name != want {
			t.Errorf("%v, want %s to be missing", err, want)
		}
	}
}

func TestOnlyAnExactVersionIsInstalled(t *testing.T) {
	refused := []spec.Package{
		{Name: "a", Version: "^1"}, {Name: "a", Version: "../1.0.0"}, {Name: "../a", Version: "1.0.0"},
	}
	for _, p := range refused {
		_, err := Install(t.Context(), spec.Host{Home: t.TempDir()}, p, nil)
		if !strings.Contains(fmt.Sprint(err), `" is not `) {
			t.Errorf("%v: %v", p, err)
		}
	}
}

func BenchmarkInstalled(b *testing.B) {
	host, _, _ := alreadyInstalled(b, `{"bin": "a.js"}`)
	for b.Loop() {
		if _, err := Install(b.Context(), host, server, nil); err != nil {
			b.Fatal(err)
		}
	}
}
