//go:build keyring

package keyringtest

import (
	"bufio"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/loadout/loadout/cmd/internal/dev/rig"
	"github.com/loadout/loadout/drivers/mcp/mcptest"
	"github.com/loadout/loadout/drivers/mcp/oauth/oauthtest"
)

const secrets = "org.freedesktop.secrets"

var isolated *rig.Rig

// TestMain doubles as an MCP server and as a browser.
func TestMain(m *testing.M) {
	mcptest.Init()
	if len(os.Args) == 3 && os.Args[1] == "browse" {
		if oauthtest.Browse(os.Args[2]) != nil {
			os.Exit(1)
		}
		return
	}
	rig.Main(func(r *rig.Rig) int {
		isolated = r
		return m.Run()
	})
}

// desktop is a sandbox with a session bus.
type desktop struct {
	rig.Sandbox
	t       *testing.T
	bus     *dbus.Conn
	address string
}

// busConfig starts no service by itself, so each process belongs to the test.
const busConfig = `<busconfig><type>session</type><listen>unix:runtime=yes</listen><policy context="default">
<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`

// newDesktop starts a bus at $XDG_RUNTIME_DIR/bus. The sandbox is not told the
// address, as a program that an app starts is not.
func newDesktop(t *testing.T, manifest string) *desktop {
	box, err := isolated.NewSandbox(isolated.Scratch)
	check(t, err)
	supervised := "apps = [\"claude-code\"]\nmode = \"supervised\"\n" + manifest
	check(t, rig.Files{"extensions.hcl": supervised, "bus.conf": busConfig}.Write(box.Dir))
	d := &desktop{Sandbox: box, t: t}
	script := `echo "$DBUS_SESSION_BUS_ADDRESS"; exec sleep 600`
	line, err := d.start("", "dbus-run-session", "--config-file=bus.conf", "--", "sh", "-c", script).ReadString('\n')
	check(t, err)
	d.address = strings.TrimSpace(line)
	d.bus, err = dbus.Connect(d.address)
	check(t, err)
	t.Cleanup(func() { d.bus.Close() })
	d.loadout("", "apply", "--yes")
	return d
}

// start runs a program until the test ends, and gives its output.
func (d *desktop) start(input, name string, args ...string) *bufio.Reader {
	cmd := d.Command(d.t.Context(), name, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), d.t.Output()
	out, err := cmd.StdoutPipe()
	check(d.t, err)
	check(d.t, cmd.Start())
	d.t.Cleanup(func() { _ = cmd.Wait() }) // It reports only the kill.
	return bufio.NewReader(out)
}

// startKeyring returns once an unlocked gnome-keyring is on the bus.
func (d *desktop) startKeyring() {
	owned := make(chan *dbus.Signal, 16)
	check(d.t, d.bus.AddMatchSignal(dbus.WithMatchMember("NameOwnerChanged"), dbus.WithMatchArg(0, secrets)))
	d.bus.Signal(owned)
	d.start("password", "env", "DBUS_SESSION_BUS_ADDRESS="+d.address,
		"gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets")
	ctx, cancel := context.WithTimeout(d.t.Context(), time.Minute)
	defer cancel()
	for {
		select {
		case signal := <-owned:
			if signal.Body[0] == secrets {
				return
			}
		case <-ctx.Done():
			d.t.Fatal("gnome-keyring-daemon did not come up")
		}
	}
}

func (d *desktop) service() dbus.BusObject { return d.bus.Object(secrets, "/org/freedesktop/secrets") }

// items counts what the Secret Service itself holds for loadout.
func (d *desktop) items() int {
	var unlocked, locked []dbus.ObjectPath
	attributes := map[string]string{"service": "loadout"}
	check(d.t, d.service().Call("org.freedesktop.Secret.Service.SearchItems", 0, attributes).Store(&unlocked, &locked))
	return len(unlocked) + len(locked)
}

func (d *desktop) attempt(input string, args ...string) (string, error) {
	cmd := d.Command(d.t.Context(), "loadout", args...)
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	if strings.Contains(string(out), oauthtest.Prefix) {
		d.t.Errorf("loadout %s printed a secret: %s", args, out)
	}
	return string(out), err
}

func (d *desktop) loadout(input string, args ...string) string {
	d.t.Helper()
	out, err := d.attempt(input, args...)
	if err != nil {
		d.t.Fatalf("loadout %s: %v\n%s", args, err, out)
	}
	return out
}

func (d *desktop) refused(input string, args ...string) string {
	d.t.Helper()
	out, err := d.attempt(input, args...)
	if err == nil {
		d.t.Fatalf("loadout %s succeeded:\n%s", args, out)
	}
	return out
}

// checkDisk reads every file of the sandbox, the keyring's own included.
func (d *desktop) checkDisk() {
	d.t.Helper()
	check(d.t, filepath.WalkDir(filepath.Dir(d.Home), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		if strings.Contains(string(data), oauthtest.Prefix) {
			d.t.Errorf("%s holds a secret in plain text", path)
		}
		return err
	}))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Fatalf("no %q in:\n%s", want, text)
	}
}
