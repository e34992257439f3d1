package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/cmd/internal/web"
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/target"
)

func (s *session) ui(c *cli.Context, t *target.Target) error {
	here, err := disk.RealDir(s.dir)
	if err != nil {
		return err
	}
	return web.Serve(c.Context, t, here, c.String("listen"), func(url string) {
		// A failure to print shows again at the end.
		_ = s.answer(fields{"url": url}, func() { s.out.Lines(url) })
		s.err.Note("This link works once, and whoever opens it can run commands as you. Ctrl-C stops the dashboard.")
		if s.interactive() && !c.Bool("no-browser") {
			s.browse(url)
		}
	})
}
