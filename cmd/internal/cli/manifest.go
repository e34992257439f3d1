package cli

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile"
	"github.com/loadout/loadout/reconcile/declare"
	"github.com/loadout/loadout/reconcile/target"
	"github.com/loadout/loadout/spec"
)

func (s *session) initManifest(c *cli.Context) error {
	t, err := target.User(s.Host)
	if err == nil && !s.user {
		t.Scope = spec.ProjectScope
		t.Dir, err = disk.RealDir(s.dir)
	}
	if err != nil {
		return err
	}
	started, err := declare.Init(t, c.StringSlice("apps"))
	if err != nil {
		return err
	}
	return s.answer(started, func() { s.out.Started(started, c.IsSet("apps"), s.user) })
}

func (s *session) format(c *cli.Context, t *target.Target) error {
	names, err := declare.Format(t, c.Bool("check"))
	if err != nil {
		return err
	}
	differs := c.Bool("check") && len(names) > 0
	return cmp.Or(s.answer(fields{"files": names}, func() { s.out.Lines(names...) }), exitDiffers.when(differs))
}

func (s *session) validate(c *cli.Context, t *target.Target) error {
	items, warnings, err := reconcile.Validate(c.Context, t)
	if err != nil {
		return err
	}
	return s.answer(fields{"items": items, "warnings": warnings}, func() { s.out.Valid(items, warnings) })
}
