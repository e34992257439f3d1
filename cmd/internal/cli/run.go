package cli

import (
	"context"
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
		Before:    s.speaksProtocol,
		Action: s.onApplied(1, 1, func(c *cli.Context, applied *launch.Applied) error {
			ctx, stop := untilHangUp(c.Context)
			defer stop()
			return gateway.Run(ctx, applied, serverName(c), gateway.Streams{In: s.In, Out: s.Out, Report: s.reporter()})
		}),
	}
}

// speaksProtocol keeps standard output for the protocol alone, even with --json.
func (s *session) speaksProtocol(*cli.Context) error {
	s.answered = true
	return nil
}

// untilHangUp catches the signs of an app that has vanished, a hang-up or a
// broken pipe, which leaves time to stop servers in stages.
func untilHangUp(ctx context.Context) (context.Context, context.CancelFunc) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return signal.NotifyContext(ctx, syscall.SIGHUP)
}

// reporter shows failures at once, from any goroutine.
func (s *session) reporter() func(error) {
	var reporting sync.Mutex
	return func(err error) {
		reporting.Lock()
		defer reporting.Unlock()
		s.err.Error(err)
		_ = s.err.Flush()
	}
}
