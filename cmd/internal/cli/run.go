package cli

import (
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/reconcile/gateway"
	"github.com/loadout/loadout/reconcile/launch"
)

func (s *session) runCommand() *cli.Command {
	return &cli.Command{
		Name:      "run",
		Usage:     "stand in for a server on stdio, and keep it connected; apps start this",
		ArgsUsage: "NAME",
		Before: func(*cli.Context) error {
			s.answered = true // Standard output carries the protocol alone, even with --json.
			return nil
		},
		Action: s.onApplied(1, 1, func(c *cli.Context, applied *launch.Applied) error {
			// An app that vanishes shows as a hang-up or a broken pipe. Caught, they
			// leave time to stop the server in stages.
			ctx, stop := signal.NotifyContext(c.Context, syscall.SIGHUP)
			defer stop()
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			var reporting sync.Mutex
			return gateway.Run(ctx, applied, serverName(c), gateway.Streams{In: s.In, Out: s.Out, Report: func(err error) {
				reporting.Lock()
				defer reporting.Unlock()
				s.err.Error(err)
				_ = s.err.Flush()
			}})
		}),
	}
}
