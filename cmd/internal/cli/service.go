package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/cmd/internal/view"
	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/program"
	"github.com/loadout/loadout/drivers/service"
	"github.com/loadout/loadout/reconcile/gateway/listen/loopback"
	"github.com/loadout/loadout/reconcile/target"
	"github.com/loadout/loadout/spec"
)

func (s *session) serviceCommand() *cli.Command {
	// A rewrite is accepted once, and a service would accept one at every start.
	passedOn := slices.DeleteFunc(s.watchCommand().Flags, func(f cli.Flag) bool { return f.Names()[0] == "accept-rewrite" })
	return &cli.Command{
		Name:  "service",
		Usage: "have the OS keep watch running for this manifest",
		Subcommands: []*cli.Command{
			{
				Name: "install", Usage: "start watch now and at every login, with these flags", Action: s.onService(s.installService),
				Flags: append(passedOn, flag("print", "show the definition, and install nothing")),
			},
			{Name: "uninstall", Usage: "stop and remove the service", Action: s.onService(uninstallService)},
			{Name: "status", Usage: "tell whether the service is installed and running", Action: s.onService(askService)},
			{Name: "run", Hidden: true, Usage: "what a Windows scheduled task starts", Action: s.runTask},
		},
	}
}

func (s *session) onService(action func(*cli.Context, *target.Target, *service.Service, *view.Service) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		if err := operands(c, 0, 0); err != nil {
			return err
		}
		r, err := s.served(c)
		if err != nil {
			return err
		}
		unit, err := service.For(s.Host, r.Store().ID)
		if err != nil {
			return err
		}
		shown := view.Service{Format: 1, Name: unit.Name, Path: unit.Path, Logs: unit.Logs}
		if err := action(c, r, unit, &shown); err != nil {
			return err
		}
		return s.answer(shown, func() { s.out.Service(shown, r.Flag()) })
	}
}

// served is the manifest of a service or a watch. A followed one need not have been fetched yet.
func (s *session) served(c *cli.Context) (*target.Target, error) {
	if s.from == "" {
		return s.manifest(c)
	}
	_, err := target.User(s.Host)
	return target.Followed(s.Host, s.from), err
}

func (s *session) installService(c *cli.Context, r *target.Target, unit *service.Service, shown *view.Service) (err error) {
	if policy := s.Host.Getenv(spec.PolicyVariable); policy != "" && !filepath.IsAbs(policy) {
		return fmt.Errorf("%s is a relative path, which a service cannot follow; set it to the whole path", spec.PolicyVariable)
	}
	job := service.Job{Variables: append(app.Builtin.Variables(), spec.PolicyVariable)}
	if job.Args, err = s.watchArguments(c, r); err != nil {
		return err
	}
	if job.Program, err = s.executable(); err != nil {
		return err
	}
	if c.Bool("print") {
		shown.Definition, err = unit.Render(job)
		return err
	}
	if err := unit.Install(c.Context, job); err != nil {
		return err
	}
	return askService(c, r, unit, shown)
}

func uninstallService(c *cli.Context, _ *target.Target, unit *service.Service, shown *view.Service) (err error) {
	shown.State = service.Absent
	shown.Removed, err = unit.Uninstall(c.Context)
	return err
}

func askService(c *cli.Context, _ *target.Target, unit *service.Service, shown *view.Service) (err error) {
	shown.State, err = unit.State(c.Context)
	return err
}

// executable prefers the name on PATH, which outlasts an upgrade that moves a link's target.
func (s *session) executable() (string, error) {
	self, err := os.Executable()
	if named, missing := program.Find(s.Host, "", "loadout"); err == nil && missing == nil {
		a, _ := os.Stat(self)
		if b, _ := os.Stat(named); os.SameFile(a, b) {
			return named, nil
		}
	}
	return self, err
}

// watchArguments is the command line of the service. It refuses what watch would
// refuse, since a service that fails at once does so unseen.
func (s *session) watchArguments(c *cli.Context, r *target.Target) ([]string, error) {
	args := []string{"watch", "-C", r.Dir}
	if r.URL != "" {
		if _, err := s.follower(c); err != nil {
			return nil, err
		}
		args = []string{"watch", "--from", r.URL}
	} else if _, err := r.Documents(new(disk.Tracker)); err != nil {
		return nil, err
	} else if r.AtUserLevel() {
		args = []string{"watch", "--user"}
	}
	if err := checkInterval(c); err != nil {
		return nil, err
	}
	if err := loopback.Check(c.String("listen")); err != nil && c.IsSet("listen") {
		return nil, err
	}
	for _, name := range []string{"ref", "path", "interval", "listen"} {
		if c.IsSet(name) {
			args = append(args, "--"+name+"="+c.String(name))
		}
	}
	for _, signer := range c.StringSlice("signer") {
		if _, err := os.Stat(s.path(signer)); err == nil {
			if signer, err = filepath.Abs(s.path(signer)); err != nil {
				return nil, err
			}
		}
		args = append(args, "--signer="+signer)
	}
	if c.Bool("yes") {
		args = append(args, "--yes")
	}
	if s.offline {
		args = append(args, "--offline")
	}
	return args, nil
}

func (s *session) runTask(c *cli.Context) error {
	host, args := service.Unpack(s.Host, c.Args().Slice())
	task := s.Program
	task.Host = host
	return exitCode(task.Run(append([]string{"loadout"}, args...)))
}
