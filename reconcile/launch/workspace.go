package launch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/spec"
)

var errNoWorkspace = errors.New("is no workspace")

// confine gives the folder that workspace.root stands for. dir is what was
// found from where the app started loadout, which for the user manifest may be
// anywhere. A folder that a manifest lies in or names is taken as it is.
func (a *Applied) confine(name string, server *spec.Server, dir string) (string, error) {
	definitions, _ := a.definitions() // The caller has just read them.
	switch {
	case !a.AtUserLevel() || !server.Uses(spec.WorkspaceRoot) || len(definitions.Only[name]) > 0 || !a.isTooWide(dir):
		return dir, nil
	case !a.isTooWide(a.here):
		// The repository around this folder is the home, as with tracked dot files.
		return a.here, nil
	}
	return dir, fmt.Errorf("it works on the workspace, and %s %w; open a project's folder in the app, "+
		"or name a folder in the server's args or cwd", a.here, errNoWorkspace)
}

// isTooWide reports whether dir is a place where apps start when they have no folder open.
func (a *Applied) isTooWide(dir string) bool {
	home, err := disk.RealDir(a.Host.Home)
	if err != nil {
		home = a.Host.Home
	}
	return filepath.Dir(dir) == dir || holds(dir, home) || holds(a.Host.Getenv("SystemRoot"), dir)
}

// holds compares folders by identity, since a disk may ignore letter case.
func holds(outer, inner string) bool {
	want, err := os.Stat(outer)
	return err == nil && disk.Upward(inner, func(dir string) bool {
		found, err := os.Stat(dir)
		return err == nil && os.SameFile(want, found)
	}) != ""
}
