package cli

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/reconcile/gateway"
	"github.com/loadout/loadout/reconcile/launch"
	"github.com/loadout/loadout/reconcile/target"
	"github.com/loadout/loadout/reconcile/update"
	"github.com/loadout/loadout/reconcile/watch"
)

func (s *session) watchCommand() *cli.Command {
	return &cli.Command{
		Name:  "watch",
		Usage: "keep applying the manifest as it changes, and restore what goes missing",
		Flags: append([]cli.Flag{
			&cli.DurationFlag{Name: "interval", Value: watch.DefaultInterval, Usage: "also check every `DURATION`"},
			&cli.StringFlag{Name: "listen", Usage: "host the gateway on the loopback `ADDRESS`, and keep its servers connected"},
			flag("yes", "apply what is new or changed without approval", "y"),
		}, followFlags()...),
		Action: s.orFollowing(s.onManifest(0, 0, func(c *cli.Context, r *target.Target) error {
			r.Progress = nil
			return s.watch(c, r, func(context.Context, bool) (*target.Target, string, error) { return r, "", nil })
		})),
	}
}

// watch runs the loop for r's state, on the manifests that prepare gives.
func (s *session) watch(c *cli.Context, r *target.Target, prepare func(context.Context, bool) (*target.Target, string, error)) error {
	loop := &watch.Loop{Store: r.Store(), Prepare: prepare, Interval: c.Duration("interval"), Yes: c.Bool("yes"), Log: s.logger()}
	if err := checkInterval(c); err != nil {
		return err
	}
	loop.Scheduled = watch.Schedule{Yes: loop.Yes, Check: update.Check, Log: loop.Log}.Run
	if c.IsSet("listen") {
		loop.Host = func(ctx context.Context) error { return s.hostGateway(ctx, r, c.String("listen"), loop.Log) }
	}
	ctx, stop := untilHangUp(c.Context)
	defer stop()
	return loop.Run(ctx)
}

func checkInterval(c *cli.Context) error {
	if c.Duration("interval") < 100*time.Millisecond {
		return errors.New("--interval takes a time of at least 100ms, such as 5m")
	}
	return nil
}

func (s *session) logger() *slog.Logger {
	if s.json {
		return slog.New(slog.NewJSONHandler(s.Err, nil))
	}
	return slog.New(slog.NewTextHandler(s.Err, nil))
}

func (s *session) hostGateway(ctx context.Context, r *target.Target, address string, log *slog.Logger) error {
	applied, err := launch.LocateFrom(s.Host, s.dir, r.AtUserLevel(), r.URL)
	if err != nil {
		return err
	}
	options := gateway.Options{KeepConnected: true, Report: func(err error) { log.Warn("gateway", "reason", err.Error()) }}
	return serveHTTP(ctx, applied, options, address, func(url, token string) { log.Info("listening", "url", url, "token_in", token) })
}
