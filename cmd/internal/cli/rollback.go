package cli

import (
	"fmt"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/reconcile"
	"github.com/loadout/loadout/reconcile/target"
)

func (s *session) rollbackCommand() *cli.Command {
	return &cli.Command{
		Name:      "rollback",
		Usage:     "put the apps and the lock back as they were in generation N, or the one before this",
		ArgsUsage: "[N]",
		Flags:     applyFlags(flag("force", "overwrite conflicts, and keep a backup of each")),
		Action: s.onManifest(0, 1, func(c *cli.Context, r *target.Target) (err error) {
			options := reconcile.Options{Force: c.Bool("force")}
			if c.NArg() == 0 {
				options.Goal.Generation, err = r.Store().Previous()
			} else if options.Goal.Generation, _ = strconv.Atoi(c.Args().First()); options.Goal.Generation < 1 {
				err = fmt.Errorf("%q is no generation; loadout history lists them", c.Args().First())
			}
			if err == nil {
				err = s.apply(c, r, reconcile.Request{Options: options})
			}
			if err == nil {
				s.err.Note("This is generation %d again, lock included. The manifest is unchanged, so the next apply redoes what it says.", options.Goal.Generation)
			}
			return err
		}),
	}
}
