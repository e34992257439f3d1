package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/reconcile"
)

func (s *session) statusCommand() *cli.Command {
	return &cli.Command{
		Name:  "status",
		Usage: "list what is installed and what needs you",
		Flags: []cli.Flag{flag("probe", "also connect to every applied server, and exit 1 if one fails")},
		Action: s.onManifest(0, 0, func(c *cli.Context, r *reconcile.Reconciler) error {
			status, err := r.Status(c.Context)
			if err != nil {
				return err
			}
			healthy := !c.Bool("probe") || r.Probe(c.Context, status)
			if err := s.answer(status, func() { s.out.Status(status) }); err != nil || healthy {
				return err
			}
			return exitFailed
		}),
	}
}
