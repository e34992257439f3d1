package cli

import (
	"cmp"
	"math"

	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/reconcile/gateway"
	"github.com/loadout/loadout/reconcile/launch"
)

func (s *session) tools(c *cli.Context, applied *launch.Applied) error {
	visit, err := applied.Visit(c.Context, serverName(c))
	if err != nil {
		return err
	}
	defer visit.Close()
	tools, err := visit.Tools(c.Context)
	if err != nil {
		return err
	}
	return s.answer(fields{"tools": tools}, func() { s.out.Tools(tools) })
}

func (s *session) call(c *cli.Context, applied *launch.Applied) (err error) {
	arguments := []byte(cmp.Or(c.Args().Get(2), "{}"))
	if string(arguments) == "-" {
		if arguments, err = s.readInput(c.Context, math.MaxInt64); err != nil {
			return err
		}
	}
	result, failed, err := gateway.CallOnce(c.Context, applied, serverName(c), c.Args().Get(1), arguments)
	if err != nil {
		return err
	}
	return cmp.Or(s.answer(result, func() { s.out.ToolResult(result) }), exitFailed.when(failed))
}
