//go:build keyring

package keyringtest

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/godbus/dbus/v5"

	"github.com/loadout/loadout/drivers/mcp/mcptest"
	"github.com/loadout/loadout/drivers/mcp/oauth/oauthtest"
	"github.com/loadout/loadout/spec"
)

// vault declares a server that prints its secret, and leaves the digest of it in a file.
func vault() string {
	script := `printf %s "$KEY" | sha256sum >digest; exec "$@"`
	line := append([]string{"-c", script, "sh"}, mcptest.Command("-print", "KEY")...)
	for i, word := range line {
		line[i] = spec.Quote(word)
	}
	return fmt.Sprintf("server \"vault\" {\ncommand = \"sh\"\nargs = [%s]\nenv = { KEY = secret(\"KEY\") }\n}\n",
		strings.Join(line, ", "))
}

func TestSecretReachesServer(t *testing.T) {
	d := newDesktop(t, vault())
	d.startKeyring()
	contains(t, d.refused("", "tools", "vault"), "secret KEY is not set")
	for _, value := range []string{strings.Repeat(oauthtest.Prefix+"lóng\n", 500) + "end", oauthtest.Prefix + "short"} {
		contains(t, d.loadout(value+"\n", "secret", "set", "KEY"), "in the OS keyring")
		d.loadout("", "tools", "vault")
		digest, err := os.ReadFile(filepath.Join(d.Dir, "digest"))
		check(t, err)
		contains(t, string(digest), fmt.Sprintf("%x", sha256.Sum256([]byte(value))))
		d.checkDisk()
	}
	if n := d.items(); n != 1 {
		t.Errorf("the keyring has %d items, want 1", n)
	}
	contains(t, d.loadout("", "logs", "vault"), "***")
	contains(t, d.loadout("", "secret", "list"), "KEY  keyring")

	d.Sandbox = d.With("XDG_RUNTIME_DIR="+d.Home, "DBUS_SESSION_BUS_ADDRESS="+d.address)
	d.loadout("", "secret", "remove", "KEY")
	contains(t, d.loadout("", "secret", "list"), "No secrets")
	if n := d.items(); n != 0 {
		t.Errorf("the keyring still has %d items", n)
	}
}

func TestSignIn(t *testing.T) {
	server := oauthtest.Start()
	defer server.Close()
	self, err := os.Executable()
	check(t, err)
	d := newDesktop(t, fmt.Sprintf("server \"docs\" { url = %q }\n", server.Endpoint()))
	d.Sandbox = d.With("BROWSER=" + self + " browse")
	d.startKeyring()
	contains(t, d.loadout("", "login", "docs"), "in the OS keyring")

	server.With(func(s *oauthtest.State) { clear(s.Access) })
	var apps sync.WaitGroup
	for range 5 {
		apps.Go(func() {
			if out, err := d.attempt("", "tools", "docs"); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	apps.Wait()
	server.With(func(s *oauthtest.State) {
		s.Access[oauthtest.Prefix+"pasted"] = "pasted"
		if s.Refreshes != 1 {
			t.Errorf("%d refreshes, want 1", s.Refreshes)
		}
	})
	d.checkDisk()

	d.loadout(oauthtest.Prefix+"pasted\n", "login", "docs", "--token")
	contains(t, d.loadout("", "tools", "docs"), "[pasted]")
	d.checkDisk()
	contains(t, d.loadout("", "logout", "docs"), "Signed out")
	d.refused("", "tools", "docs")
	if d.items() != 0 {
		t.Error("the keyring still has items")
	}
}

func TestLockedKeyring(t *testing.T) {
	d := newDesktop(t, vault())
	d.startKeyring()
	d.loadout(oauthtest.Prefix+"value", "secret", "set", "KEY")
	collections := []dbus.ObjectPath{"/org/freedesktop/secrets/collection/login"}
	check(t, d.service().Call("org.freedesktop.Secret.Service.Lock", 0, collections).Err)
	contains(t, d.refused("", "tools", "vault"), "unlock it")
	contains(t, d.loadout("", "secret", "list"), "KEY  keyring")
}

func TestBusWithoutKeyring(t *testing.T) {
	d := newDesktop(t, vault())
	contains(t, d.refused(oauthtest.Prefix+"value", "secret", "set", "KEY"), "no OS keyring is available")
	d.Sandbox = d.With("DBUS_SESSION_BUS_ADDRESS=unix:path=" + filepath.Join(d.Home, "gone"))
	contains(t, d.refused(oauthtest.Prefix+"value", "secret", "set", "KEY"), "no OS keyring is available")
	d.checkDisk()
}
