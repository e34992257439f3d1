package cli

import (
	"cmp"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/catalog/search"
	"github.com/loadout/loadout/cmd/internal/view"
	"github.com/loadout/loadout/reconcile/declare"
	"github.com/loadout/loadout/reconcile/target"
	"github.com/loadout/loadout/spec"
)

// cachedEntries lists, for completion, the entries of the indexes that the cache holds.
func (s *session) cachedEntries(c *cli.Context) (all []view.Candidate) {
	t, _, err := target.Choose(s.Host, s.dir, s.user, target.AnyUser)
	if err != nil {
		return nil
	}
	t.Offline = true
	found, _ := declare.Search(c.Context, t, search.Query{}) // A fault would be printed over the prompt.
	for _, result := range found.Results {
		if result.Input != "" {
			all = append(all, view.Candidate{Word: result.Input, About: result.Description})
		}
	}
	return all
}

func (s *session) search(c *cli.Context) error {
	t, _, err := target.Choose(s.Host, s.dir, s.user, target.AnyUser)
	if err != nil {
		return err
	}
	t.Offline, t.Progress = s.offline, s.err.Progress
	query := search.Query{
		Text: strings.Join(c.Args().Slice(), " "),
		Kind: spec.Kind(strings.ToLower(c.String("kind"))), Category: c.String("category"),
		Official: c.Bool("registry") || c.IsSet("registry-url"), OfficialURL: c.String("registry-url"),
	}
	found, err := declare.Search(c.Context, t, query)
	if err != nil {
		return err
	}
	err = s.answer(found, func() { s.out.Found(found, query) })
	return cmp.Or(err, s.err.Unsearched(found.Failures), exitFailed.when(found.Failures != nil))
}
