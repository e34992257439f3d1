package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/reconcile/declare"
)

func (s *session) enableCommand() *cli.Command {
	return &cli.Command{
		Name:      "enable",
		Usage:     "switch items back on",
		ArgsUsage: "ADDRESS...",
		Flags:     switchFlags(),
		Action:    s.editing((*declare.Draft).Enable),
	}
}

func switchFlags() []cli.Flag {
	return []cli.Flag{flag("here", "only in the current folder's workspace"), flag("local", "only for you, in extensions.local.hcl")}
}
