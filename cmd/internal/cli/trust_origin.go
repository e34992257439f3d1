package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/follow"
	"github.com/loadout/loadout/reconcile/state"
)

// namesOrigin tells a URL or a path from a server's name.
func namesOrigin(argument string) bool { return strings.ContainsAny(argument, `:/\`) }

func (s *session) listOrigins() error {
	origins, err := state.Trusted(s.Host, new(disk.Tracker))
	if err != nil {
		return err
	}
	return s.answer(fields{"origins": origins}, func() { s.out.Origins(origins) })
}

// origin is the one that the command line names, or else that of the manifest.
func (s *session) origin(c *cli.Context) (state.Origin, error) {
	switch named := c.Args().First(); {
	case c.NArg() > 1 || c.Bool("allow") || named != "" && (!namesOrigin(named) || s.from != ""):
		return state.Origin{}, errors.New("trust is about either a server's tools or one origin; see loadout trust --help")
	case named != "":
		// A checkout that is gone can be named only as the list shows it.
		origins, _ := state.Trusted(s.Host, new(disk.Tracker)) // SetTrust reports a failure.
		if i := slices.IndexFunc(origins, func(o state.Origin) bool { return o.Dir == named }); i >= 0 && c.Bool("revoke") {
			return origins[i], nil
		}
		url, err := follow.Address(named)
		return state.FollowedOrigin(url), err
	case s.from != "":
		return state.FollowedOrigin(s.from), nil
	}
	t, err := s.manifest(c)
	if err != nil {
		return state.Origin{}, err
	}
	return t.Origin(new(disk.Tracker)), nil
}

func (s *session) trustOrigin(c *cli.Context) error {
	origin, err := s.origin(c)
	if err != nil {
		return err
	}
	trust := !c.Bool("revoke")
	if trust {
		s.err.Note("With trust, watch installs whatever %s declares, now and later, without asking. "+
			"That includes programs that your apps will run.", origin)
		if err := s.confirm(c, "Trust it?"); err != nil {
			return err
		}
	}
	changed, err := state.SetTrust(c.Context, s.Host, origin, trust)
	if err != nil {
		return err
	}
	document := fields{"origin": origin, "trusted": trust, "changed": changed}
	return s.answer(document, func() { s.out.OriginTrust(origin, trust, changed) })
}
