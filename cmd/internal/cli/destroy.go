package cli

import (
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/reconcile"
)

func (s *session) destroyCommand() *cli.Command {
	return &cli.Command{
		Name:  "destroy",
		Usage: "remove everything that loadout installed; the manifest and its pins stay",
		Flags: applyFlags(flag("force", "also remove what was edited since, and keep a backup of it")),
		Action: s.onManifest(0, 0, func(c *cli.Context, r *reconcile.Reconciler) error {
			request := reconcile.Request{Options: reconcile.Options{Destroy: true, Force: c.Bool("force")}}
			if r.From != "" {
				return s.unfollow(c, r, request)
			}
			return s.apply(c, r, request)
		}),
	}
}

// toDestroy is what destroy works on where no manifest is found. It never falls back to the user's.
func (s *session) toDestroy(user *reconcile.Reconciler, notFound error) (*reconcile.Reconciler, error) {
	if installed, ok := reconcile.FindInstalled(s.Host, s.dir); ok {
		return installed, nil
	}
	if user.Exists() {
		return nil, errors.New("no project is here; to remove what your user manifest installed, run loadout destroy --user")
	}
	return nil, notFound
}
