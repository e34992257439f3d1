package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/reconcile/target"
)

func (s *session) historyCommand() *cli.Command {
	return &cli.Command{
		Name:  "history",
		Usage: "list the applies that can be rolled back to",
		Action: s.onManifest(0, 0, func(_ *cli.Context, r *target.Target) error {
			history, err := r.Store().History()
			if err != nil {
				return err
			}
			return s.answer(map[string]any{"format": 1, "generations": history}, func() { s.out.History(history) })
		}),
	}
}
