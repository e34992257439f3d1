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
		Usage:     "see and accept tool definitions that have changed, or allow tools for good",
		ArgsUsage: "[SERVER [TOOL...]]",
		Flags: []cli.Flag{
			flag("allow", "call the named tools without asking; * stands for any run of characters"),
			flag("revoke", "ask again before calling the named tools, or all of the server's"),
			flag("yes", "do not ask", "y"),
		},
		Action: s.onApplied(0, 1000, func(c *cli.Context, applied *launch.Applied) error {
			if c.NArg() > 0 {
				if _, err := applied.Server(serverName(c)); err != nil {
					return err
				}
			}
			if c.Bool("allow") || c.Bool("revoke") || c.NArg() > 1 {
				return s.grantTools(c, approve.Open(applied.Store))
			}
			return s.acceptTools(c, applied)
		}),
	}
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

func (s *session) acceptTools(c *cli.Context, applied *launch.Applied) error {
	servers, err := applied.Everywhere()
	if err != nil {
		return err
	}
	maps.DeleteFunc(servers, func(name string, _ *spec.Server) bool { return c.NArg() > 0 && name != serverName(c) })
	book := approve.Open(applied.Store)
	changes, err := book.Changes(servers)
	if err == nil && len(changes) > 0 {
		shown := s.out
		if s.json {
			shown = s.err
		}
		shown.ToolChanges(changes)
		if err = s.confirm(c, "Accept these definitions?"); err == nil {
			err = book.Accept(changes)
		}
	}
	if err != nil {
		return err
	}
	return s.answer(map[string]any{"format": 1, "accepted": changes}, func() { s.out.Accepted(changes) })
}
