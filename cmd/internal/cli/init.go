package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/declare"
	"github.com/loadout/loadout/reconcile/target"
	"github.com/loadout/loadout/spec"
)

func (s *session) initCommand() *cli.Command {
	return &cli.Command{
		Name:  "init",
		Usage: "write a first extensions.hcl, for the apps in use",
		Flags: []cli.Flag{&cli.StringSliceFlag{Name: "apps", Usage: "choose these `APPS`, separated by commas"}},
		Action: func(c *cli.Context) error {
			if err := operands(c, 0, 0); err != nil {
				return err
			}
			r, err := target.User(s.Host)
			if err == nil && !s.user {
				r.Scope = spec.ProjectScope
				r.Dir, err = disk.RealDir(s.dir)
			}
			if err != nil {
				return err
			}
			started, err := declare.Init(r, c.StringSlice("apps"))
			if err != nil {
				return err
			}
			return s.answer(started, func() { s.out.Started(started, c.IsSet("apps"), s.user) })
		},
	}
}
