package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/reconcile/launch"
)

func (s *session) logsCommand() *cli.Command {
	return &cli.Command{
		Name:      "logs",
		Usage:     "show what a server wrote to stderr, and its restarts, with secrets masked",
		ArgsUsage: "NAME",
		Flags:     []cli.Flag{&cli.UintFlag{Name: "lines", Aliases: []string{"n"}, Value: 100, Usage: "show the last `N` lines; 0 shows all"}},
		Action: s.onApplied(1, 1, func(c *cli.Context, applied *launch.Applied) error {
			lines, err := applied.LogLines(serverName(c), int(c.Uint("lines")))
			if err != nil {
				return err
			}
			if len(lines) == 0 {
				s.err.Note("server.%s has no log yet. It gets one when loadout starts it; an app keeps its own for a direct server.", serverName(c))
			}
			return s.answer(map[string]any{"format": 1, "lines": lines}, func() { s.out.Lines(lines) })
		}),
	}
}
