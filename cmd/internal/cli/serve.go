package cli

import (
	"errors"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/reconcile/gateway"
	"github.com/loadout/loadout/reconcile/launch"
)

func (s *session) serveCommand() *cli.Command {
	return &cli.Command{
		Name:  "serve",
		Usage: "stand in for all servers in gateway mode, with tools on demand; apps start this",
		Flags: []cli.Flag{
			&cli.StringSliceFlag{Name: "app", Usage: "serve what is on for the app `NAME`; may be repeated"},
			&cli.StringFlag{Name: "bare", Usage: "serve only the server `NAME`, under its own names and fully listed"},
			&cli.DurationFlag{Name: "idle", Value: gateway.DefaultIdle, Usage: "stop a server that has not been used for `DURATION`"},
		},
		Before: s.speaksProtocol,
		Action: s.onApplied(0, 0, func(c *cli.Context, applied *launch.Applied) error {
			applied.For = c.StringSlice("app")
			options := gateway.Options{Report: s.reporter(), Bare: strings.TrimPrefix(c.String("bare"), "server."), Idle: c.Duration("idle")}
			if options.Idle <= 0 {
				return errors.New("--idle takes a time above zero, such as 10m")
			}
			if c.IsSet("bare") && !applied.Known(options.Bare) {
				_, err := applied.Server(options.Bare)
				return err
			}
			ctx, stop := untilHangUp(c.Context)
			defer stop()
			g := gateway.New(ctx, applied, options)
			defer g.Close()
			return g.ServeStream(ctx, s.In, s.Out)
		}),
	}
}
