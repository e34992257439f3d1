package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/cmd/internal/web"
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/target"
)

func (s *session) uiCommand() *cli.Command {
	return &cli.Command{
		Name:  "ui",
		Usage: "see and change the set-up in a browser",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "listen", Value: "127.0.0.1:0", Usage: "serve on this loopback `ADDRESS`"},
			flag("no-browser", "print the link and open nothing"),
		},
		Action: s.onManifest(0, 0, func(c *cli.Context, r *target.Target) error {
			here, err := disk.RealDir(s.dir)
			if err != nil {
				return err
			}
			return web.Serve(c.Context, r, here, c.String("listen"), func(url string) {
				// A failure to print shows again at the end.
				_ = s.answer(map[string]any{"format": 1, "url": url}, func() { s.out.Lines([]string{url}) })
				s.err.Note("This link works once, and whoever opens it can run commands as you. Ctrl-C stops the dashboard.")
				if s.interactive() && !c.Bool("no-browser") {
					s.browse(url)
				}
			})
		}),
	}
}
