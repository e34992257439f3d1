package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/reconcile/launch"
	"github.com/loadout/loadout/reconcile/signin"
)

func (s *session) logoutCommand() *cli.Command {
	return &cli.Command{
		Name: "logout", ArgsUsage: "NAME",
		Usage: "forget the sign-in to a remote server",
		Action: s.onApplied(1, 1, func(c *cli.Context, applied *launch.Applied) error {
			result, err := signin.Logout(c.Context, applied, serverName(c), s.offline)
			if err != nil {
				return err
			}
			return s.answer(result, func() { s.out.SignedOut(result) })
		}),
	}
}
