package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/cmd/internal/view"
	"github.com/loadout/loadout/reconcile/status"
	"github.com/loadout/loadout/reconcile/target"
)

func (s *session) statusCommand() *cli.Command {
	return &cli.Command{
		Name:  "status",
		Usage: "list what is installed and what needs you",
		Flags: []cli.Flag{flag("probe", "also connect to every applied server, and exit 1 if one fails")},
		Action: s.onManifest(0, 0, func(c *cli.Context, r *target.Target) error {
			report, err := status.Of(c.Context, r)
			if err != nil {
				// A broken manifest is when it matters most what watch last applied.
				if watch, _ := r.Store().Watch(); watch != nil && s.json {
					_ = s.answer(view.WatchedFailure{Failed: view.Failure(err), Watch: watch}, nil)
				} else {
					s.out.Watch(watch)
				}
				return err
			}
			healthy := !c.Bool("probe") || report.Probe(c.Context, r)
			if err := s.answer(report, func() { s.out.Status(report) }); err != nil || healthy {
				return err
			}
			return exitFailed
		}),
	}
}
