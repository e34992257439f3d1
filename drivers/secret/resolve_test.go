package secret

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/loadout/loadout/spec"
)

// TestMain doubles as a password manager.
func TestMain(m *testing.M) {
	if os.Getenv("AS_VAULT") == "" {
		os.Exit(m.Run())
	}
	switch os.Args[1] {
	case "once":
		if err := os.Mkdir("asked", 0o700); err != nil {
			os.Exit(1)
		}
		fmt.Print(os.Args[2], "\r\n")
	case "fail":
		fmt.Println("canary")
		fmt.Fprintln(os.Stderr, "canary")
		os.Exit(3)
	case "flood":
		for {
			fmt.Println(strings.Repeat("canary", 1000))
		}
	}
}

func newResolver(t *testing.T) (r *Resolver, vault func(args ...string) spec.Value) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	host := scratchHost(t)
	host.Env = []string{"AS_VAULT=1", "TOKEN=from-env", "EMPTY=", "GORACE=atexit_sleep_ms=0", "PATH=" + filepath.Dir(self)}
	r = &Resolver{Host: host, Store: Open(host), Dir: t.TempDir(), Data: "/server-data", Masker: new(Masker)}
	return r, func(args ...string) spec.Value {
		return spec.Ref(spec.CommandOutput, append([]string{filepath.Base(self)}, args...)...)
	}
}

func TestResolve(t *testing.T) {
	r, vault := newResolver(t)
	set(t, r.Store, "KEY", "from-store", true, File)
	command := vault("once", "$HOME; no shell")
	value := spec.Ref(spec.Env, "TOKEN") + spec.Ref(spec.Env, "EMPTY") + " " + spec.Ref(spec.Secret, "KEY") + " " +
		command + " " + command +
		spec.Literal(" $literal ") + spec.Ref(spec.WorkspaceRoot) + spec.Ref(spec.ServerData)
	got, err := r.Resolve(t.Context(), value)
	plain := " $literal " + r.Dir + "/server-data"
	if want := "from-env from-store $HOME; no shell $HOME; no shell" + plain; got != want || err != nil {
		t.Fatalf("got %q, %v; want %q", got, err, want)
	}
	if masked := r.Masker.Mask(got); masked != "*** *** *** ***"+plain {
		t.Error(masked)
	}
	if _, err := os.Stat(filepath.Join(r.Dir, "asked")); err != nil {
		t.Error(err)
	}
}

func TestMissingSaysWhatToDo(t *testing.T) {
	r, vault := newResolver(t)
	for value, want := range map[spec.Value]string{
		spec.Ref(spec.Env, "UNSET"):              "UNSET is not set",
		spec.Ref(spec.Secret, "KEY"):             "loadout secret set KEY --user --file",
		spec.Ref(spec.CommandOutput, "no-vault"): "cannot find no-vault",
		vault("fail"):                            "exit status 3",
		vault("silent"):                          "printed nothing",
		vault("flood"):                           "limit of 64 KB",
	} {
		_, err := r.Resolve(t.Context(), value)
		_, ok := errors.AsType[*Missing](err)
		if !ok || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "canary") {
			t.Errorf("%s gives %v, want %q", value, err, want)
		}
	}
}
