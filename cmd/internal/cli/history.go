package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/reconcile"
)

func (s *session) historyCommand() *cli.Command {
	return &cli.Command{
		Name:  "history",
		Usage: "list the applies that can be rolled back to",
		Action: s.onManifest(0, 0, func(_ *cli.Context, r *reconcile.Reconciler) error {
			history, err := r.History()
			if err != nil {
				return err
			}
			return s.answer(history, func() { s.out.History(history) })
		}),
	}
}
