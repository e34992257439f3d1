package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/reconcile"
)

func (s *session) statusCommand() *cli.Command {
	return &cli.Command{
		Name:  "status",
		Usage: "list what is installed and what needs you",
		Action: s.onManifest(0, 0, func(c *cli.Context, r *reconcile.Reconciler) error {
			status, err := r.Status(c.Context)
			if err != nil {
				return err
			}
			return s.answer(status, func() { s.out.Status(status) })
		}),
	}
}
