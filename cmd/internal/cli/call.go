package cli

import (
	"cmp"
	"math"

	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/reconcile/gateway"
	"github.com/loadout/loadout/reconcile/launch"
)

func (s *session) callCommand() *cli.Command {
	return &cli.Command{
		Name:      "call",
		Usage:     "call one tool of an applied server; - reads the JSON from standard input",
		ArgsUsage: "NAME TOOL [JSON]",
		Action: s.onApplied(2, 3, func(c *cli.Context, applied *launch.Applied) (err error) {
			arguments := []byte(cmp.Or(c.Args().Get(2), "{}"))
			if string(arguments) == "-" {
				if arguments, err = s.readInput(c.Context, math.MaxInt64); err != nil {
					return err
				}
			}
			result, failed, err := gateway.CallOnce(c.Context, applied, serverName(c), c.Args().Get(1), arguments)
			if err == nil {
				err = s.answer(result, func() { s.out.ToolResult(result) })
			}
			if err == nil && failed {
				return exitFailed
			}
			return err
		}),
	}
}
