package cli

import (
	"fmt"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/reconcile"
	"github.com/loadout/loadout/reconcile/target"
)

func (s *session) history(_ *cli.Context, t *target.Target) error {
	history, err := t.Store().History().Summaries()
	if err != nil {
		return err
	}
	return s.answer(fields{"generations": history}, func() { s.out.History(history) })
}

func (s *session) rollback(c *cli.Context, t *target.Target) (err error) {
	options := reconcile.Options{Force: c.Bool("force")}
	if c.NArg() == 0 {
		options.Goal.Generation, err = t.Store().History().Previous()
	} else if options.Goal.Generation, _ = strconv.Atoi(c.Args().First()); options.Goal.Generation < 1 {
		err = fmt.Errorf("%q is no generation; loadout history lists them", c.Args().First())
	}
	if err == nil {
		err = s.carryOut(c, t, reconcile.Request{Options: options})
	}
	if err == nil {
		s.err.Note("This is generation %d again, lock included. "+
			"The manifest is unchanged, so the next apply redoes what it says.", options.Goal.Generation)
	}
	return err
}
