package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/cmd/internal/view"
	"github.com/loadout/loadout/reconcile/gateway"
	"github.com/loadout/loadout/reconcile/gateway/listen"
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
			&cli.StringFlag{Name: "listen", Usage: "serve HTTP on the loopback `ADDRESS`, such as 8080, instead of stdio; clients need the bearer token"},
		},
		Before: s.speaksProtocol,
		Action: s.onApplied(0, 0, func(c *cli.Context, applied *launch.Applied) error {
			if c.IsSet("app") {
				applied.For = c.StringSlice("app")
			}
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
			if c.IsSet("listen") {
				return serveHTTP(ctx, applied, options, c.String("listen"), s.announce)
			}
			g := gateway.New(ctx, applied, options)
			defer g.Close()
			return g.ServeStream(ctx, s.In, s.Out)
		}),
	}
}

// serveHTTP runs a gateway on a loopback address until the context ends.
func serveHTTP(ctx context.Context, applied *launch.Applied, options gateway.Options, address string, listening func(url, tokenPlace string)) error {
	token, where, err := listen.Token(applied.Host)
	if err != nil {
		return err
	}
	// The token opens every server, so none of them inherits it.
	applied.Host = applied.Host.Without(listen.TokenVariable)
	g := gateway.New(ctx, applied, options)
	defer g.Close()
	return listen.Serve(ctx, g, address, token, func(url string) { listening(url, where) })
}

func (s *session) announce(url, tokenPlace string) {
	// Failures have the session's own view, and may come at any time.
	out := view.New(s.Err, s.Host)
	out.Lines([]string{"Listening on " + url, "The bearer token is in " + tokenPlace})
	_ = out.Flush()
}
