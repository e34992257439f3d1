package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/reconcile/declare"
)

func (s *session) disableCommand() *cli.Command {
	return &cli.Command{
		Name:      "disable",
		Usage:     "switch items, or a hand-written rule file:PATH, off and keep them",
		ArgsUsage: "ADDRESS...",
		Flags:     switchFlags(),
		Action:    s.editing((*declare.Draft).Disable),
	}
}
