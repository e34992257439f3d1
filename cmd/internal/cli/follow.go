package cli

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/reconcile"
	"github.com/loadout/loadout/reconcile/follow"
	"github.com/loadout/loadout/reconcile/target"
)

// withFrom is the category of the flags that mean nothing without --from.
const withFrom = "With --from"

// checkFrom puts --from in its one form, and refuses it where it cannot apply.
func (s *session) checkFrom(c *cli.Context) (err error) {
	if !c.IsSet("from") {
		for _, flag := range c.Command.Flags {
			if f, ok := flag.(cli.CategorizableFlag); ok && f.GetCategory() == withFrom && c.IsSet(flag.Names()[0]) {
				return fmt.Errorf("--%s goes with --from URL", flag.Names()[0])
			}
		}
		return nil
	}
	if s.from, err = follow.Address(s.from); err != nil {
		return err
	}
	if s.user {
		return errors.New("--user and --from name two manifests; give one")
	}
	if editsManifest(c.Command) {
		return fmt.Errorf("%s cannot change a followed repository; run it in a clone of %s, and push",
			c.Command.Name, s.from)
	}
	return nil
}

func editsManifest(command *cli.Command) bool {
	return command.Category == "Declare" && command.Name != "validate" || command.Name == "update"
}

func (s *session) followed() follow.Repository {
	return follow.Repository{Host: s.Host, URL: s.from, Offline: s.offline, Progress: s.err.Progress}
}

// follower follows --from as the flags say.
func (s *session) follower(c *cli.Context) (*follow.Follower, error) {
	terms, err := follow.ParseTerms(c.String("ref"), c.String("path"), c.StringSlice("signer"), s.dir)
	return &follow.Follower{Repository: s.followed(), Terms: terms, AcceptRewrite: c.Bool("accept-rewrite")}, err
}

// unfollow destroys a followed manifest, and then forgets its repository.
func (s *session) unfollow(c *cli.Context, t *target.Target, destroy reconcile.Request) error {
	// A running watch would put everything back.
	unlock, err := t.Store().LockWatch(c.Context)
	if err != nil {
		return err
	}
	defer unlock()
	if err := s.carryOut(c, t, destroy); err != nil {
		return err
	}
	if err = s.followed().Forget(); err == nil {
		s.err.Note("%s is no longer followed.", s.from)
	}
	return err
}
