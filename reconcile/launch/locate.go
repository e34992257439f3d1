package launch

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"

	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/secret"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

// ErrNoProject is wrapped by the error for a folder that lies in no project.
var ErrNoProject = errors.New("no project is here")

// Locate finds the applied state of the project that holds dir, or of the user
// manifest as seen from dir. It works in an environment that an app has stripped.
func Locate(host spec.Host, dir string, forUser bool) (*Applied, error) {
	return LocateFrom(host, dir, forUser, "")
}

// LocateFrom is Locate, or with a URL in from, finds the state of that followed repository.
func LocateFrom(host spec.Host, dir string, forUser bool, from string) (*Applied, error) {
	forUser = forUser || from != ""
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
	mine := &Applied{Host: userHost, Store: state.For(userHost, userDir), User: true, From: from}
	if from != "" {
		mine.Store = state.Followed(userHost, from)
	}
	project := &Applied{}
	project.Dir = disk.Upward(here, func(dir string) bool {
		project.Host = state.WithEnvironment(host, dir)
		project.Store = state.For(project.Host, dir)
		return dir != userDir && (exists(project.Store.Dir) || exists(filepath.Join(dir, spec.ManifestFile)))
	})

	found, other := project, mine
	switch {
	case from != "" && !exists(mine.Store.Dir):
		return nil, fmt.Errorf("nothing has been applied from %s; run loadout watch --from %[1]s%s", from, orFollowed(userHost))
	case forUser && !exists(mine.Store.Dir):
		return nil, fmt.Errorf("the user manifest has not been applied; run loadout apply --user%s", orFollowed(userHost))
	case forUser:
		found, other = mine, project
		mine.Dir = cmp.Or(project.Dir, new(disk.Tracker).Repository(here), here)
	case project.Dir == "":
		return nil, fmt.Errorf("%w, so nothing has been applied in %s; run loadout apply in a project, or add --user%s", ErrNoProject, here, orFollowed(userHost))
	case !exists(project.Store.Dir):
		return nil, fmt.Errorf("nothing has been applied in %s; run loadout apply there", project.Dir)
	}
	if other.User || other.Dir != "" {
		found.neighbour = &other.Store
	}
	found.here, found.secrets = here, secret.Open(found.Host)
	if !found.User {
		found.secrets = secret.OpenProject(found.Host, found.Store.ID)
	}
	return found, nil
}

// orFollowed ends an error for someone who may have meant a followed repository.
func orFollowed(host spec.Host) string {
	if flags := state.FollowedFlags(host); flags != "" {
		return ". For a repository that you follow, give " + flags
	}
	return ""
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
