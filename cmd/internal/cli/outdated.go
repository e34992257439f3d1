package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/catalog/versions"
	"github.com/loadout/loadout/reconcile/target"
	"github.com/loadout/loadout/reconcile/update"
)

func (s *session) outdatedCommand() *cli.Command {
	return &cli.Command{
		Name:  "outdated",
		Usage: "ask every source what is newer than its pin, and install nothing",
		Flags: []cli.Flag{flag("check", "exit 2 if anything is newer"), flag("dates", "also fetch the date of each update")},
		Action: s.onManifest(0, 0, func(c *cli.Context, r *target.Target) error {
			outdated, err := update.Compare(c.Context, r, versions.Bounds{Dates: c.Bool("dates")})
			if err == nil {
				err = s.answer(outdated, func() { s.out.Outdated(outdated, r.AtUserLevel()) })
			}
			switch {
			case err != nil:
				return err
			case outdated.Failed():
				return exitFailed
			case c.Bool("check") && outdated.Newer():
				return exitDiffers
			}
			return nil
		}),
	}
}
