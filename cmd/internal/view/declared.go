package view

import (
	"strings"

	"github.com/loadout/loadout/reconcile/declare"
)

// Started says what init wrote. given says that the user named the apps.
func (v *View) Started(started declare.Started, given bool) {
	v.line(green, "Wrote %s for %s.", started.Path, strings.Join(started.Apps, ", "))
	if !started.Detected && !given {
		v.line(plain, "No agent app was found here or on this machine, so edit apps to suit your team.")
	}
	v.line(plain, "Next, run loadout plan, then loadout apply.")
}

// Valid says that a manifest passed its checks.
func (v *View) Valid(items int, warnings []string) {
	v.warnings(warnings)
	v.line(green, "The manifest is valid: %s.", count(items, "item"))
}
