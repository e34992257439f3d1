package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/reconcile"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/reconcile/target"
)

func (s *session) destroyCommand() *cli.Command {
	return &cli.Command{
		Name:  "destroy",
		Usage: "remove everything that loadout installed; the manifest and its pins stay",
		Flags: applyFlags(flag("force", "also remove what was edited since, and keep a backup of it")),
		Action: s.onManifest(0, 0, func(c *cli.Context, r *target.Target) error {
			request := reconcile.Request{Options: reconcile.Options{Goal: plan.Goal{Nothing: true}, Force: c.Bool("force")}}
			if r.URL != "" {
				return s.unfollow(c, r, request)
			}
			return s.apply(c, r, request)
		}),
	}
}
