package cli

import (
	"errors"
	"maps"

	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/reconcile/approve"
	"github.com/loadout/loadout/reconcile/launch"
	"github.com/loadout/loadout/spec"
)

func (s *session) trust(c *cli.Context) error {
	switch {
	case c.Bool("list"):
		if c.NArg() > 0 || c.Bool("revoke") || c.Bool("allow") {
			return errors.New("--list takes no argument, and changes nothing; run loadout trust --list")
		}
		return s.listOrigins()
	case c.Bool("origin") || namesOrigin(c.Args().First()):
		return s.trustOrigin(c)
	case c.NArg() > 0 || c.Bool("allow"):
		return s.onApplied(s.trustTools)(c)
	case c.Bool("revoke"):
		return s.trustOrigin(c)
	}
	// Where nothing was applied, no tool has changed.
	if applied, err := s.applied(c); err == nil {
		if changes, err := changedTools(c, applied); err != nil {
			return err
		} else if len(changes) > 0 {
			return s.acceptTools(c, applied, changes)
		}
	}
	return s.trustOrigin(c)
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
	tools, allow := c.Args().Tail(), c.Bool("allow")
	if c.Bool("revoke") && c.NArg() == 1 {
		tools = []string{"*"}
	}
	if len(tools) == 0 || allow == c.Bool("revoke") {
		return errors.New("run loadout trust --allow SERVER TOOL..., or loadout trust --revoke SERVER [TOOL...]")
	}
	names, err := book.Grant(serverName(c), tools, allow)
	if err != nil {
		return err
	}
	return s.answer(fields{"tools": names, "allowed": allow}, func() { s.out.Granted(names, allow) })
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
	return s.answer(fields{"accepted": changes}, func() { s.out.Accepted(changes) })
}
