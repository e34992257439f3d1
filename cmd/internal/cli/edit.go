package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/reconcile/declare"
	"github.com/loadout/loadout/reconcile/target"
)

// editing makes the action of a command that edits the items it is given.
func (s *session) editing(edit declare.Editing) cli.ActionFunc {
	return s.onManifest(func(c *cli.Context, t *target.Target) error {
		place := declare.Place{Local: c.Bool("local")}
		if c.Bool("here") {
			place.Here = s.dir
		}
		edited, err := edit.Run(t, c.Args().Slice(), place)
		if err != nil {
			return err
		}
		return s.answer(edited, func() { s.out.Edited(edited) })
	})
}

func switchFlags() []cli.Flag {
	return []cli.Flag{
		flag("here", "only in the current folder's workspace"),
		flag("local", "only for you, in extensions.local.hcl"),
	}
}
