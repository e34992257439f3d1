package cli

import (
	"errors"
	"fmt"
	"math"

	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/cmd/internal/view"
	"github.com/loadout/loadout/reconcile/declare"
	"github.com/loadout/loadout/reconcile/declare/paste"
	"github.com/loadout/loadout/reconcile/target"
)

func (s *session) addCommand() *cli.Command {
	return &cli.Command{
		Name:      "add",
		Usage:     "declare a server, skill, rule or package from whatever you paste",
		ArgsUsage: "INPUT",
		Description: `INPUT is one argument, several after --, or - for standard input:

   a catalog name      loadout add memory
   a registry's entry  loadout add registry:com.example/server
   a server's URL      loadout add https://mcp.example.com/mcp
   a package           loadout add @scope/server   (or npm:, pypi:, oci:)
   a command line      loadout add -- npx -y some-server --flag
   another app's line  loadout add -- claude mcp add db -- uvx db-server
   JSON or TOML        loadout add - < snippet.json
   a repository        loadout add owner/repo   (or a git URL, or a link into one)
   a path              loadout add ./my-skill   (or a rule's .md, a .zip or a .tgz)
   a plugin            loadout add owner/marketplace --plugin NAME`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "name", Usage: "call the item `NAME`"},
			&cli.StringFlag{Name: "workspace", Usage: "switch it on only in the workspace of this `NAME` or folder"},
			flag("local", "write to extensions.local.hcl, for you alone"),
			flag("all", "take every skill in the source"),
			&cli.StringSliceFlag{Name: "skill", Usage: "take the skill `NAME` from the source; may be repeated"},
			flag("package", "add the source as one package, also if it holds only skills or is an npm name"),
			&cli.StringFlag{Name: "plugin", Usage: "take the plugin `NAME` from a marketplace"},
			flag("yes", "clone or download without asking", "y"),
		},
		Action: s.onManifest(1, math.MaxInt, s.add),
	}
}

func (s *session) add(c *cli.Context, r *target.Target) error {
	if c.Bool("all") && c.IsSet("skill") {
		return errors.New("--all and --skill each choose the skills; give one of them")
	}
	skills := c.StringSlice("skill")
	if c.Bool("all") {
		skills = []string{"*"}
	}
	if len(skills) > 0 && (c.Bool("package") || c.IsSet("plugin")) {
		return errors.New("a package is added whole; leave out --skill and --all, and narrow its block with include")
	}
	found, err := s.detect(c)
	if err != nil {
		return err
	}
	if found.Package, found.Plugin = c.Bool("package"), c.String("plugin"); found.Place != nil && len(skills) > 0 {
		found.Place.Skills = skills
	}
	if s.err.Detected(found); (found.Place.Clones() || found.Place.Downloads()) && s.interactive() && !s.offline {
		if err := s.confirm(c, "Go on?"); err != nil {
			return err
		}
	}
	offer, err := declare.Propose(c.Context, r, found)
	if err != nil {
		return err
	}
	defer offer.Close()
	items, err := s.choose(c, offer, skills)
	if err != nil {
		return err
	}
	added, err := offer.Add(declare.Addition{Items: items, Name: c.String("name"), Workspace: c.String("workspace"), Dir: s.dir, Local: c.Bool("local")})
	if err != nil {
		return err
	}
	return s.answer(added, func() { s.out.Added(added, r.AtUserLevel()) })
}

// detect reads the input, and at a terminal asks which of several readings is meant.
func (s *session) detect(c *cli.Context) (paste.Found, error) {
	text := paste.Line(c.Args().Slice())
	if text == "-" {
		if s.interactive() {
			s.err.Note("Paste it, then press Ctrl-D on a new line (on Windows, Ctrl-Z and Enter).")
		}
		data, err := s.readInput(c.Context, paste.MaxText+1)
		if err != nil {
			return paste.Found{}, fmt.Errorf("standard input: %w", err)
		}
		text = string(data)
	}
	found, err := declare.Detect(s.Host, s.dir, text)
	several, ok := errors.AsType[*paste.Ambiguous](err)
	if !ok || !s.interactive() {
		return found, err
	}
	var options []string
	for _, choice := range several.Choices {
		options = append(options, choice.String())
	}
	picked, err := s.pick(c.Context, "Which one do you mean?", options)
	if err != nil {
		return found, err
	} else if len(picked) != 1 {
		return found, several
	}
	return declare.Detect(s.Host, s.dir, several.Choices[picked[0]].Input)
}

func (s *session) choose(c *cli.Context, offer *declare.Offer, skills []string) ([]declare.Candidate, error) {
	items, err := offer.Select(skills)
	if _, several := errors.AsType[*declare.MustPick](err); !several || !s.interactive() {
		return items, err
	}
	picked, err := s.pick(c.Context, "Which skills?", view.Candidates(offer.Candidates))
	for _, i := range picked {
		items = append(items, offer.Candidates[i])
	}
	return items, err
}
