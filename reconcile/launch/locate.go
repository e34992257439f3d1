package launch

import (
	"cmp"
	"errors"
	"fmt"
	"os/user"
	"path/filepath"

	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/reconcile/target"
	"github.com/loadout/loadout/spec"
)

// ErrNoProject is wrapped by the error for a folder that lies in no project.
var ErrNoProject = errors.New("no project is here")

// Locate finds a target's applied state, as seen from dir. It ignores t.Dir: a project
// is the one that holds dir. It works in an environment that an app has stripped.
func Locate(t spec.Target, dir string) (*Applied, error) {
	host := t.Host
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
	here, err := disk.RealDir(dir)
	if err != nil {
		return nil, err
	}
	userHost := state.WithEnvironment(host, state.UserEnvironment)
	userDir := state.UserDir(userHost)
	personal := target.Target{Target: spec.Target{Host: userHost, Scope: t.Scope, Dir: userDir, URL: t.URL}}
	var project target.Target
	inProject := disk.Upward(here, func(dir string) bool {
		project.Host, project.Dir = state.WithEnvironment(host, dir), dir
		return dir != userDir && (disk.Exists(project.Store().Dir) || disk.Exists(filepath.Join(dir, spec.ManifestFile)))
	})
	found, other := project, personal
	if t.AtUserLevel() {
		found, other = personal, project
	}
	a := &Applied{Target: found.Target, Store: found.Store(), secrets: found.Secrets(), here: here}
	switch applied := disk.Exists(a.Store.Dir); {
	case t.Scope == spec.FollowedScope && !applied:
		return nil, fmt.Errorf("nothing has been applied from %s; run loadout watch --from %[1]s%s",
			t.URL, orFollowed(userHost))
	case t.AtUserLevel() && !applied:
		return nil, fmt.Errorf("the user manifest has not been applied; run loadout apply --user%s", orFollowed(userHost))
	case !t.AtUserLevel() && inProject == "":
		return nil, fmt.Errorf("%w, so nothing has been applied in %s; run loadout apply in a project, or add --user%s",
			ErrNoProject, here, orFollowed(userHost))
	case !applied:
		return nil, fmt.Errorf("nothing has been applied in %s; run loadout apply there", inProject)
	}
	if inProject != "" {
		a.neighbour = new(other.Store())
	}
	a.root = cmp.Or(inProject, new(disk.Tracker).Repository(here), here)
	return a, nil
}

// orFollowed ends an error for someone who may have meant a followed repository.
func orFollowed(host spec.Host) string {
	if flags := state.FollowedFlags(host); flags != "" {
		return ". For a repository that you follow, give " + flags
	}
	return ""
}
