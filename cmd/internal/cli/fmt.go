package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/reconcile/declare"
	"github.com/loadout/loadout/reconcile/target"
)

func (s *session) fmtCommand() *cli.Command {
	return &cli.Command{
		Name:  "fmt",
		Usage: "lay the manifest's files out in the canonical style",
		Flags: []cli.Flag{flag("check", "write nothing, and exit 2 if a file would change")},
		Action: s.onManifest(0, 0, func(c *cli.Context, r *target.Target) error {
			names, err := declare.Format(r, c.Bool("check"))
			if err == nil {
				err = s.answer(map[string]any{"format": 1, "files": names}, func() { s.out.Lines(names) })
			}
			if err == nil && c.Bool("check") && len(names) > 0 {
				return exitDiffers
			}
			return err
		}),
	}
}
