package cli

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/catalog/versions"
	"github.com/loadout/loadout/reconcile/target"
	"github.com/loadout/loadout/reconcile/update"
	"github.com/loadout/loadout/spec"
)

func (s *session) updateCommand() *cli.Command {
	return &cli.Command{
		Name:      "update",
		Usage:     "move pins in the lock to the newest that the manifest allows; apply installs them",
		ArgsUsage: "[ADDRESS...]",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "max", Usage: "take only new versions, up to this `STEP`: patch, minor or major"},
			&cli.StringFlag{Name: "min-age", Usage: "take only what has been out for this `TIME`, such as 72h or 7d"},
		},
		Action: s.onManifest(0, math.MaxInt, func(c *cli.Context, r *target.Target) error {
			request := update.Request{Addresses: c.Args().Slice(), Bounds: versions.Bounds{MaxStep: versions.Step(c.String("max"))}}
			if !slices.Contains([]versions.Step{"", versions.Patch, versions.Minor, versions.Major}, request.MaxStep) {
				return errors.New("--max takes patch, minor or major")
			}
			if age, err := spec.ParseDuration(cmp.Or(c.String("min-age"), "0")); err != nil || age < 0 {
				return errors.New("--min-age takes a time such as 72h or 7d")
			} else if age > 0 {
				request.Before = time.Now().Add(-age)
			}
			updated, err := update.Pins(c.Context, r, request)
			if err != nil {
				return err
			}
			if err := s.answer(updated, func() { s.out.Updated(updated, r.AtUserLevel()) }); err != nil || !updated.Failed() {
				return err
			}
			return exitFailed
		}),
	}
}
