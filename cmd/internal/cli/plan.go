package cli

import (
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/reconcile"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/reconcile/target"
)

func planFlags(more ...cli.Flag) []cli.Flag {
	return append(more,
		flag("frozen", "take every pin from the lock, and never write it"),
		flag("force", "overwrite conflicts, and keep a backup of each"))
}

func planOptions(c *cli.Context) reconcile.Options {
	return reconcile.Options{Frozen: c.Bool("frozen"), Force: c.Bool("force")}
}

func (s *session) planCommand() *cli.Command {
	return &cli.Command{
		Name:  "plan",
		Usage: "show what apply would change",
		Flags: planFlags(
			flag("check", "exit 2 if anything would change"),
			flag("markdown", "print it for a pull request's comment"),
			&cli.StringFlag{Name: "out", Usage: "save the plan to `FILE`, for apply FILE"}),
		Action: s.onManifest(0, 0, func(c *cli.Context, r *target.Target) error {
			draw := s.out.Plan
			if c.Bool("markdown") {
				if draw = s.out.Markdown; s.json {
					return errors.New("give one of --markdown and --json")
				}
			}
			p, err := s.makePlan(c, r)
			if err == nil {
				err = s.answer(p, func() { draw(p) })
			}
			switch {
			case err != nil:
				return err
			case p.Stopped() != nil:
				return exitFailed
			case c.Bool("check") && (p.Differs() || p.Undeclared != nil):
				return exitDiffers
			}
			return nil
		}),
	}
}

func (s *session) makePlan(c *cli.Context, r *target.Target) (*plan.Plan, error) {
	if !c.IsSet("out") {
		return reconcile.Plan(c.Context, r, planOptions(c))
	}
	saved, err := reconcile.Save(c.Context, r, planOptions(c))
	if err != nil {
		return nil, err
	}
	return saved.Plan, saved.Write(s.path(c.String("out")))
}
