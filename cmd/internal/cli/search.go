package cli

import (
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/catalog/search"
	"github.com/loadout/loadout/cmd/internal/view"
	"github.com/loadout/loadout/reconcile/declare"
	"github.com/loadout/loadout/reconcile/target"
	"github.com/loadout/loadout/spec"
)

func (s *session) searchCommand() *cli.Command {
	return &cli.Command{
		Name:      "search",
		Usage:     "find items to add, in the catalog and in registries",
		ArgsUsage: "[TEXT]",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "kind", Usage: "list only items of this `KIND`, such as server or skill"},
			&cli.StringFlag{Name: "category", Usage: "list only items in this `CATEGORY`"},
			flag("registry", "also ask the official MCP Registry"),
			&cli.StringFlag{Name: "registry-url", Usage: "also ask the MCP Registry at `URL`"},
		},
		Action: s.search,
	}
}

// cachedEntries lists, for completion, the entries of the indexes that the cache holds.
func (s *session) cachedEntries(c *cli.Context) (all []view.Candidate) {
	r, _, err := target.Choose(s.Host, s.dir, s.user, target.AnyUser)
	if err != nil {
		return nil
	}
	r.Offline = true
	found, _ := declare.Search(c.Context, r, search.Query{}) // A fault would be printed over the prompt.
	for _, result := range found.Results {
		if result.Input != "" {
			all = append(all, view.Candidate{Word: result.Input, About: result.Description})
		}
	}
	return all
}

func (s *session) search(c *cli.Context) error {
	r, _, err := target.Choose(s.Host, s.dir, s.user, target.AnyUser)
	if err != nil {
		return err
	}
	r.Offline, r.Progress = s.offline, s.err.Progress
	query := search.Query{
		Text: strings.Join(c.Args().Slice(), " "), Kind: spec.Kind(strings.ToLower(c.String("kind"))), Category: c.String("category"),
		Official: c.Bool("registry") || c.IsSet("registry-url"), OfficialURL: c.String("registry-url"),
	}
	found, err := declare.Search(c.Context, r, query)
	if err != nil {
		return err
	}
	if err := s.answer(found, func() { s.out.Found(found, query) }); err != nil || found.Failures == nil {
		return err
	}
	if err := s.err.Unsearched(found.Failures); err != nil {
		return err
	}
	return exitFailed
}
