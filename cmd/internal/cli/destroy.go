package cli

import (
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
