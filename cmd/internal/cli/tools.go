package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/reconcile/launch"
)

func (s *session) toolsCommand() *cli.Command {
	return &cli.Command{
		Name:      "tools",
		Usage:     "connect to an applied server and list the tools that its filters allow",
		ArgsUsage: "NAME",
		Action: s.onApplied(1, 1, func(c *cli.Context, applied *launch.Applied) error {
			visit, err := applied.Visit(c.Context, serverName(c))
			if err != nil {
				return err
			}
			defer visit.Close()
			tools, err := visit.Tools(c.Context)
			if err != nil {
				return err
			}
			return s.answer(map[string]any{"format": 1, "tools": tools}, func() { s.out.Tools(tools) })
		}),
	}
}
