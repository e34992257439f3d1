// Package launch turns an applied definition into something to start or dial.
// It reads applied state only, never a manifest, and is the one place where
// references are resolved.
package launch

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/secret"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

// Applied is what one manifest's last apply approved, seen from one folder.
type Applied struct {
	Host spec.Host
	// Dir is the workspace.
	Dir   string
	Store state.Store

	secrets *secret.Store
}

// Locate finds the applied state of the project that holds dir, or of the user
// manifest. It works in an environment that an app has stripped.
func Locate(host spec.Host, dir string, forUser bool) (*Applied, error) {
	if host.Home == "" {
		account, err := user.Current()
		if err != nil {
			return nil, fmt.Errorf("HOME is not set, and loadout keeps its state below it: %w", err)
		}
		host = host.With("HOME", account.HomeDir)
		host.Home = account.HomeDir
	}
	if named := host.Getenv(app.WorkspaceVariable); dir == "." && filepath.IsAbs(named) {
		dir = named
	}
	start, err := disk.RealDir(dir)
	if err != nil {
		return nil, err
	}
	var found *Applied
	root := disk.Upward(start, func(dir string) bool {
		found = open(host, dir)
		_, applied := os.Stat(found.Store.Dir)
		_, declared := os.Lstat(filepath.Join(dir, spec.ManifestFile))
		return applied == nil || declared == nil
	})
	if _, err := os.Stat(found.Store.Dir); root == "" || err != nil {
		return nil, fmt.Errorf("nothing has been applied in %s; run loadout apply there", cmp.Or(root, start))
	}
	return found, nil
}

func open(host spec.Host, dir string) *Applied {
	host = state.WithEnvironment(host, dir)
	return &Applied{Host: host, Dir: dir, Store: state.For(host, dir), secrets: secret.Open(host)}
}

// Servers reads the definitions that are on in the workspace.
func (a *Applied) Servers() (map[string]*spec.Server, error) {
	definitions, err := a.Store.Definitions(new(disk.Tracker))
	return definitions.Servers, err
}

// Known reports whether a server was applied at all, whether or not it is on here.
func (a *Applied) Known(name string) bool {
	definitions, err := a.Store.Definitions(new(disk.Tracker))
	return err == nil && definitions.Servers[name] != nil
}

// Server gives one definition that is on in the workspace.
func (a *Applied) Server(name string) (*spec.Server, error) {
	servers, err := a.Servers()
	switch {
	case err != nil:
		return nil, err
	case servers[name] != nil:
		return servers[name], nil
	case a.Known(name):
		return nil, fmt.Errorf("server.%s is switched off in %s; loadout show server.%s says where", name, a.Dir, name)
	}
	return nil, fmt.Errorf("no server %q has been applied in %s.%s Declare it, then run loadout apply",
		name, a.Dir, spec.Suggest(name, slices.Sorted(maps.Keys(servers))))
}

// WatchPaths lists the files that an apply replaces when definitions change.
func (a *Applied) WatchPaths() []string { return []string{a.Store.DefinitionsPath()} }

// Log adds a line of loadout's own to a server's log.
func (a *Applied) Log(name, format string, args ...any) {
	_, _ = fmt.Fprintf(a.Store.Log(name), "%s loadout: %s\n", time.Now().Format(time.RFC3339), fmt.Sprintf(format, args...))
}

// Hold keeps a sign-in in memory, for a machine with no keyring.
func (a *Applied) Hold(credential []byte) { a.secrets.Hold(credential) }

// LogLines gives the last lines of a server's log, or all of them for 0.
func (a *Applied) LogLines(name string, last int) ([]string, error) {
	if !a.Known(name) {
		_, err := a.Server(name)
		return nil, err
	}
	data, err := a.Store.Log(name).Read()
	lines := strings.FieldsFunc(string(data), func(c rune) bool { return c == '\n' || c == '\r' })
	if last > 0 {
		lines = lines[max(0, len(lines)-last):]
	}
	return lines, err
}
