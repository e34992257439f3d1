package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/cmd/internal/view"
	"github.com/loadout/loadout/reconcile/launch"
	"github.com/loadout/loadout/reconcile/supervise"
)

func (s *session) reconnectCommand() *cli.Command {
	return &cli.Command{
		Name:      "reconnect",
		Usage:     "restart a supervised server, or all of them, in the apps that are running",
		ArgsUsage: "[NAME]",
		Action: s.onApplied(0, 1, func(c *cli.Context, applied *launch.Applied) error {
			name := serverName(c)
			if name != "" {
				if _, err := applied.Server(name); err != nil {
					return err
				}
			}
			reached, err := supervise.Reconnect(c.Context, applied.Store, name, nil)
			if err != nil {
				return err
			}
			result := view.Reconnected{Format: 1, Server: name, Reached: reached}
			return s.answer(result, func() { s.out.Reconnected(result) })
		}),
	}
}
