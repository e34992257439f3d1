package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/cmd/internal/view"
	"github.com/loadout/loadout/reconcile/status"
	"github.com/loadout/loadout/reconcile/target"
)

func (s *session) showCommand() *cli.Command {
	return &cli.Command{
		Name:      "show",
		Usage:     "describe one item: its source, its pin and where it is installed",
		ArgsUsage: "ADDRESS",
		Action: s.onManifest(1, 1, func(c *cli.Context, r *target.Target) error {
			item, err := status.Show(c.Context, r, c.Args().First())
			if err != nil {
				return err
			}
			return s.answer(view.Details(item), func() { s.out.Item(item) })
		}),
	}
}
