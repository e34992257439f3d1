package cli

import (
	"math"

	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/reconcile/declare"
	"github.com/loadout/loadout/reconcile/target"
)

func (s *session) removeCommand() *cli.Command {
	return &cli.Command{
		Name:      "remove",
		Usage:     "take items out of the manifest",
		ArgsUsage: "ADDRESS...",
		Flags:     []cli.Flag{flag("local", "remove only your own block, in extensions.local.hcl")},
		Action:    s.editing((*declare.Draft).Withdraw),
	}
}

// editing makes the action of a command that edits the items it is given.
func (s *session) editing(edit declare.Editing) cli.ActionFunc {
	return s.onManifest(1, math.MaxInt, func(c *cli.Context, r *target.Target) error {
		place := declare.Place{Local: c.Bool("local")}
		if c.Bool("here") {
			place.Here = s.dir
		}
		edited, err := edit.Run(r, c.Args().Slice(), place)
		if err != nil {
			return err
		}
		return s.answer(edited, func() { s.out.Edited(edited) })
	})
}
