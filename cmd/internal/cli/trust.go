package cli

import (
	"errors"
	"maps"

	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/reconcile/approve"
	"github.com/loadout/loadout/reconcile/launch"
	"github.com/loadout/loadout/spec"
)

func (s *session) trustCommand() *cli.Command {
	return &cli.Command{
		Name:      "trust",
		Usage:     "accept tool definitions that have changed, allow tools for good, or let watch apply all that the manifest's origin sends",
		ArgsUsage: "[SERVER [TOOL...] | URL]",
		Flags: []cli.Flag{
			flag("origin", "trust the manifest's origin, even if changed tools are waiting"),
			flag("list", "list the trusted origins"),
			flag("allow", "call the named tools without asking; * stands for any run of characters"),
			flag("revoke", "stop trusting the origin; with SERVER, ask again before calling the named tools, or all of them"),
			flag("yes", "do not ask", "y"),
		},
		Action: func(c *cli.Context) error {
			switch {
			case c.Bool("list"):
				if c.NArg() > 0 || c.Bool("revoke") || c.Bool("allow") {
					return errors.New("--list takes no argument, and changes nothing; run loadout trust --list")
				}
				return s.listOrigins()
			case c.Bool("origin") || namesOrigin(c.Args().First()):
				return s.trustOrigin(c)
			case c.NArg() > 0 || c.Bool("allow"):
				return s.onApplied(0, 1000, s.trustTools)(c)
			case c.Bool("revoke"):
				return s.trustOrigin(c)
			}
			// Where nothing was applied, no tool has changed.
			var applied *launch.Applied
			if s.onApplied(0, 0, func(_ *cli.Context, found *launch.Applied) error { applied = found; return nil })(c) == nil {
				if changes, err := changedTools(c, applied); err != nil {
					return err
				} else if len(changes) > 0 {
					return s.acceptTools(c, applied, changes)
				}
			}
			return s.trustOrigin(c)
		},
	}
}

func (s *session) trustTools(c *cli.Context, applied *launch.Applied) error {
	if c.NArg() > 0 {
		if _, err := applied.Server(serverName(c)); err != nil {
			return err
		}
	}
	if c.Bool("allow") || c.Bool("revoke") || c.NArg() > 1 {
		return s.grantTools(c, approve.Open(applied.Store))
	}
	changes, err := changedTools(c, applied)
	if err != nil {
		return err
	}
	return s.acceptTools(c, applied, changes)
}

func (s *session) grantTools(c *cli.Context, book *approve.Book) error {
	tools := c.Args().Tail()
	if c.Bool("revoke") && c.NArg() == 1 {
		tools = []string{"*"}
	}
	if len(tools) == 0 || c.Bool("allow") == c.Bool("revoke") {
		return errors.New("run loadout trust --allow SERVER TOOL..., or loadout trust --revoke SERVER [TOOL...]")
	}
	names, err := book.Grant(serverName(c), tools, c.Bool("allow"))
	if err != nil {
		return err
	}
	return s.answer(map[string]any{"format": 1, "tools": names, "allowed": c.Bool("allow")}, func() { s.out.Granted(names, c.Bool("allow")) })
}

func changedTools(c *cli.Context, applied *launch.Applied) ([]approve.Change, error) {
	servers, err := applied.Everywhere()
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(servers, func(name string, _ *spec.Server) bool { return c.NArg() > 0 && name != serverName(c) })
	return approve.Open(applied.Store).Changes(servers)
}

func (s *session) acceptTools(c *cli.Context, applied *launch.Applied, changes []approve.Change) error {
	if len(changes) > 0 {
		shown := s.out
		if s.json {
			shown = s.err
		}
		shown.ToolChanges(changes)
		if err := s.confirm(c, "Accept these definitions?"); err != nil {
			return err
		}
		if err := approve.Open(applied.Store).Accept(changes); err != nil {
			return err
		}
	}
	return s.answer(map[string]any{"format": 1, "accepted": changes}, func() { s.out.Accepted(changes) })
}
