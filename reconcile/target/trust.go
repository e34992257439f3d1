package target

import (
	"slices"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/source"
	"github.com/loadout/loadout/drivers/worktree"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

// Origin is where the manifest comes from: what the user may trust.
func (t *Target) Origin(files *disk.Tracker) state.Origin {
	if t.Scope == spec.FollowedScope {
		return state.FollowedOrigin(t.URL)
	}
	origin := state.Origin{Dir: t.Dir}
	if root := files.Repository(t.Dir); root != "" {
		origin.URL = source.ShowURL(worktree.Remote(files, root))
	}
	return origin
}

// Trusted reports whether the user lets watch apply whatever the manifest's origin sends.
func (t *Target) Trusted(files *disk.Tracker) (bool, error) {
	origins, err := state.Trusted(t.Host, files)
	if len(origins) == 0 || !slices.Contains(origins, t.Origin(files)) {
		return false, err
	}
	root := files.Repository(t.Dir)
	return t.Scope == spec.FollowedScope || root == "" || !worktree.Open(files, t.Host, root).FromElsewhere(), err
}
