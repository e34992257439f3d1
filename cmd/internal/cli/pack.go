package cli

import (
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/reconcile/publish"
)

func (s *session) packCommand() *cli.Command {
	return &cli.Command{
		Name:      "pack",
		ArgsUsage: "DIR",
		Usage:     "check a folder as a package, and make a reproducible zip of it",
		Flags: []cli.Flag{
			textFlag("out", "write the archive to `FILE.zip`"),
			textFlag("sign", "sign it with the private SSH key in the file `KEY`"),
			&cli.IntFlag{Name: "max-files", Usage: "check it as a package whose block sets max_files to `N`",
				DefaultText: "100"},
			&cli.IntFlag{Name: "max-mb", Usage: "check it as a package whose block sets max_mb to `N`", DefaultText: "20"},
		},
		Action: s.pack,
	}
}

func (s *session) pack(c *cli.Context) error {
	switch {
	case c.String("out") == "":
		return errors.New("name the archive to write, with --out FILE.zip")
	case c.IsSet("sign") && c.String("sign") == "":
		return errors.New("--sign is empty; give the file of a private SSH key")
	case min(c.Int("max-files"), c.Int("max-mb")) < 0 || max(c.Int("max-files"), c.Int("max-mb")) > 1e6:
		return errors.New("--max-files and --max-mb take a number from 1 to 1000000")
	}
	request := publish.Request{
		Host: s.Host, Dir: s.path(c.Args().First()), Out: s.path(c.String("out")),
		MaxFiles: c.Int("max-files"), MaxMB: c.Int("max-mb"),
	}
	if c.IsSet("sign") {
		request.Key = s.path(s.Host.Path(c.String("sign")))
	}
	if s.interactive() {
		request.Passphrase = func() ([]byte, error) {
			typed, err := s.readSecret(c.Context, "Passphrase of "+request.Key+": ")
			return []byte(typed), err
		}
	}
	packed, err := publish.Pack(c.Context, request)
	if err != nil {
		return err
	}
	return s.answer(packed, func() { s.out.Packed(packed) })
}
