package view

import (
	"strings"

	"github.com/loadout/loadout/reconcile/declare"
)

// Started says what init wrote. given says that the user named the apps.
func (v *View) Started(started declare.Started, given, user bool) {
	v.line(green, "Wrote %s for %s.", started.Path, strings.Join(started.Apps, ", "))
	if started.Hides != "" {
		v.line(yellow, "Commands in this folder now use it in place of %s. To share that one, delete the new file; a workspace block gives a folder its own items.", started.Hides)
	}
	if !started.Detected && !given {
		v.line(plain, "No agent app was found here or on this machine, so edit apps to suit your team.")
	}
	v.line(plain, "It declares one skill, %s, to start with; %s takes it out.", declare.StarterSkill, loadoutCommand("remove "+declare.StarterSkill, user))
	v.line(plain, "To take in what your apps already have, run %s.", loadoutCommand("import", user))
	v.line(plain, "%s", planThenApply(user))
}

func planThenApply(user bool) string {
	return "Next, run " + loadoutCommand("plan", user) + ", then " + loadoutCommand("apply", user) + "."
}

// Valid says that a manifest passed its checks.
func (v *View) Valid(items int, warnings []string) {
	v.warnings(warnings)
	v.line(green, "The manifest is valid: %s.", count(items, "item"))
}
