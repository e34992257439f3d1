package secret

import (
	"errors"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"
	"github.com/zalando/go-keyring"

	"github.com/loadout/loadout/spec"
)

// ring is a keyring whose entries may be small. A key that it lacks is ErrNotFound.
type ring interface {
	get(key string) (string, error)
	set(key, value string) error
	remove(key string) error
}

const (
	service = "loadout"
	// keyringWait leaves time to type a password into the keyring's dialog.
	keyringWait = 30 * time.Second
	busVariable = "DBUS_SESSION_BUS_ADDRESS"
)

// systemRing is the keyring that belongs to a host. A scratch home with a
// bare environment has none, which keeps tests away from the real one.
type systemRing struct{ host spec.Host }

func (r systemRing) available() bool {
	switch host := r.host; {
	case host.OS != runtime.GOOS || host.Getenv("LOADOUT_KEYRING") == "off":
		return false
	case host.OS == "darwin" || host.OS == "windows":
		_, ok := account(host)
		return ok
	}
	// The library reads the address from the variable, and launches a bus without it.
	address := busAddress(r.host)
	return address != "" && os.Setenv(busVariable, address) == nil
}

// account gives the user's id where the host's home is that user's real one.
func account(host spec.Host) (id string, ok bool) {
	current, err := user.Current()
	if err == nil && host.OS != "windows" {
		// Current falls back on $HOME, which proves nothing.
		current, err = user.LookupId(current.Uid)
	}
	if err != nil {
		return "", false
	}
	own, err1 := os.Stat(current.HomeDir)
	home, err2 := os.Stat(host.Home)
	return current.Uid, err1 == nil && err2 == nil && os.SameFile(own, home)
}

// busAddress finds a session bus that is already running. Apps start servers
// with few variables, so it also looks where systemd puts the socket.
func busAddress(host spec.Host) string {
	if address := host.Getenv(busVariable); address != "" && !strings.Contains(address, "autolaunch:") {
		return address
	}
	dir := host.Getenv("XDG_RUNTIME_DIR")
	if !filepath.IsAbs(dir) {
		id, ok := account(host)
		if !ok {
			return ""
		}
		dir = "/run/user/" + id
	}
	socket := filepath.Join(dir, "bus")
	if info, err := os.Stat(socket); err != nil || info.Mode()&os.ModeSocket == 0 {
		return ""
	}
	return "unix:path=" + dbus.EscapeBusAddressValue(socket)
}

func (r systemRing) get(key string) (string, error) {
	return r.ask(func() (string, error) { return keyring.Get(service, key) })
}

func (r systemRing) set(key, value string) error {
	_, err := r.ask(func() (string, error) { return "", keyring.Set(service, key, value) })
	return err
}

func (r systemRing) remove(key string) error {
	_, err := r.ask(func() (string, error) { return "", keyring.Delete(service, key) })
	return err
}

func (r systemRing) ask(call func() (string, error)) (string, error) {
	if !r.available() {
		return "", ErrNoKeyring
	}
	return ask(call)
}

// ask gives up on a keyring that hangs. The library takes no context, so the
// call itself lives on until the keyring answers.
func ask(call func() (string, error)) (string, error) {
	type answer struct {
		value string
		err   error
	}
	done := make(chan answer, 1)
	go func() {
		value, err := call()
		done <- answer{value, err}
	}()
	select {
	case a := <-done:
		return a.value, explain(a.err)
	case <-time.After(keyringWait):
		return "", &Missing{Cause: "the OS keyring gave no answer in " + keyringWait.String(), Next: unlockHint}
	}
}

const unlockHint = "unlock it and try again, or give --file to `loadout secret set` or `loadout login`"

func explain(err error) error {
	var refusal dbus.Error
	var dial *os.SyscallError
	switch {
	case err == nil:
		return nil
	case errors.Is(err, keyring.ErrNotFound):
		return ErrNotFound
	case errors.Is(err, keyring.ErrUnsupportedPlatform),
		errors.As(err, &dial) && dial.Syscall == "connect",
		errors.As(err, &refusal) && refusal.Name == "org.freedesktop.DBus.Error.ServiceUnknown":
		return ErrNoKeyring
	}
	return &Missing{Cause: "the OS keyring is locked or refused (" + err.Error() + ")", Next: unlockHint}
}
