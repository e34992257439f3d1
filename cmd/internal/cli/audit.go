package cli

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/cmd/internal/view"
	"github.com/loadout/loadout/reconcile/audit"
	"github.com/loadout/loadout/reconcile/target"
)

func (s *session) auditCommand() *cli.Command {
	return &cli.Command{
		Name:  "audit",
		Usage: "find secrets, unpinned and unowned servers, hidden text, drift and policy violations",
		Flags: []cli.Flag{
			flag("sarif", "print SARIF 2.1.0, for code scanning"),
			&cli.StringFlag{Name: "format", Usage: "print as `FORMAT`: text, json or sarif"},
		},
		Action: s.onManifest(0, 0, func(c *cli.Context, r *target.Target) error {
			format, err := s.auditFormat(c)
			if err != nil {
				return err
			}
			s.json = format != "text"
			report, err := audit.Run(c.Context, r)
			if err != nil {
				return err
			}
			var document any = report
			if format == "sarif" {
				document = view.SARIF(report, s.version(), r.Host, r.Dir)
			}
			if err := s.answer(document, func() { s.out.Audit(report) }); err != nil || report.Clean() {
				return err
			}
			return exitFailed
		}),
	}
}

func (s *session) auditFormat(c *cli.Context) (string, error) {
	format := c.String("format")
	for name, given := range map[string]bool{"json": s.json, "sarif": c.Bool("sarif")} {
		if given && format != "" && format != name {
			return "", errors.New("two formats are asked for; give one of --json, --sarif and --format")
		} else if given {
			format = name
		}
	}
	switch format {
	case "":
		return "text", nil
	case "text", "json", "sarif":
		return format, nil
	}
	return "", fmt.Errorf("%q is no format; give text, json or sarif", format)
}
