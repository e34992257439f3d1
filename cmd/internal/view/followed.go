package view

import (
	"github.com/loadout/loadout/reconcile/follow"
	"github.com/loadout/loadout/reconcile/state"
)

// followed leaves out a problem that is shown as the last error of watch.
func (v *View) followed(all []state.Following, watch *state.Watch) {
	for _, f := range all {
		text := f.URL
		if f.Commit != "" {
			text += " at " + follow.Short(f.Commit)
		}
		if f.SignedBy != "" {
			text += ", signed by " + f.SignedBy
		}
		v.line(plain, "Following %s", text)
		if watch == nil || watch.Error != f.Problem {
			v.block(red, "  ", f.Problem)
		}
	}
	if len(all) > 0 {
		v.end()
	}
}
