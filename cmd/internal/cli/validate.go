package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/reconcile"
	"github.com/loadout/loadout/reconcile/target"
)

func (s *session) validateCommand() *cli.Command {
	return &cli.Command{
		Name:  "validate",
		Usage: "check the manifest, the lock and local sources, with no network",
		Action: s.onManifest(0, 0, func(c *cli.Context, r *target.Target) error {
			items, warnings, err := reconcile.Validate(c.Context, r)
			if err != nil {
				return err
			}
			return s.answer(map[string]any{"format": 1, "items": items, "warnings": warnings}, func() { s.out.Valid(items, warnings) })
		}),
	}
}
