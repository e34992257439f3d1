package cli

import (
	"errors"
	"os/exec"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/drivers/program"
	"github.com/loadout/loadout/reconcile/launch"
	"github.com/loadout/loadout/reconcile/signin"
)

func (s *session) login(c *cli.Context, applied *launch.Applied) error {
	options := signin.Options{File: c.Bool("file"), Scopes: c.StringSlice("scope"), Visit: func(page string) {
		s.err.SignInPage(page, !c.Bool("no-browser") && s.browse(page))
	}}
	if c.Bool("token") {
		options.Token = func() (string, error) { return s.readSecret(c.Context, "Token for "+serverName(c)+": ") }
	} else if s.offline {
		return errors.New("OAuth needs the network; leave out --offline, or paste a token with --token")
	}
	result, err := signin.Login(c.Context, applied, serverName(c), options)
	if err != nil {
		return err
	}
	return s.answer(result, func() { s.out.SignedIn(result) })
}

// browse starts $BROWSER, or else the system's own opener, without a shell.
func (s *session) browse(page string) (started bool) {
	lines := [][]string{{"xdg-open"}, {"wslview"}}
	separator := ":"
	switch s.Host.OS {
	case "darwin":
		lines = [][]string{{"open"}}
	case "windows":
		lines, separator = [][]string{{"rundll32", "url.dll,FileProtocolHandler"}}, ";"
	}
	if chosen := s.Host.Getenv("BROWSER"); chosen != "" {
		lines = nil
		for choice := range strings.SplitSeq(chosen, separator) {
			// A choice is a path, which may hold spaces, or a command line.
			lines = append(lines, []string{choice}, strings.Fields(choice))
		}
	}
	for _, line := range lines {
		if len(line) == 0 {
			continue
		}
		path, err := program.Find(s.Host, "", line[0])
		if err != nil {
			continue
		}
		args := line[1:]
		if i := slices.IndexFunc(args, func(arg string) bool { return strings.Contains(arg, "%s") }); i >= 0 {
			args[i] = strings.Replace(args[i], "%s", page, 1)
		} else {
			args = append(args, page)
		}
		cmd := exec.Command(path, args...)
		cmd.Env = s.Host.Env
		if cmd.Start() == nil {
			go func() { _ = cmd.Wait() }() // A browser may outlive us, and the URL is printed anyway.
			return true
		}
	}
	return false
}

func (s *session) logout(c *cli.Context, applied *launch.Applied) error {
	result, err := signin.Logout(c.Context, applied, serverName(c), s.offline)
	if err != nil {
		return err
	}
	return s.answer(result, func() { s.out.SignedOut(result) })
}
