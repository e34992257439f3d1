package reconcile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/spec"
)

func (u *run) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !u.warned[warning] {
		u.warned[warning], u.plan.Warnings = true, append(u.plan.Warnings, warning)
	}
}

// warnOfNotices says each thing once, for all the items that it concerns.
func (u *run) warnOfNotices(notices []app.Notice) {
	concerns := map[string][]spec.Address{}
	for _, notice := range notices {
		if !u.concealed(notice.Address) {
			concerns[notice.Text] = append(concerns[notice.Text], notice.Address)
		}
	}
	for text, addresses := range concerns {
		slices.Sort(addresses)
		u.warn("%s: %s", spec.Join(slices.Compact(addresses), ", "), text)
	}
}

func (u *run) warnOfShadows(apps app.Set, outputs ...[]app.Output) {
	written, prefixes := map[string]bool{}, map[string]bool{}
	for _, output := range slices.Concat(outputs...) {
		if output.Slot.Shared() && output.Site.Dir != "" {
			written[output.Slot.Path], prefixes[output.Site.Prefix] = true, true
		}
	}
	for _, a := range apps {
		for _, shadow := range a.Shadows {
			for prefix := range prefixes {
				file, hidden := prefix+shadow.File, prefix+shadow.Hidden
				if (written[file] && u.exists(hidden) || written[hidden] && u.exists(file)) && u.realPath(file) != u.realPath(hidden) {
					u.warn("%s does not read %s while %s exists", a.Name, hidden, file)
				}
			}
		}
	}
}

// warnOfDoubles finds the rules that an app reads at their source, and once more in a file that is written for another app.
func (u *run) warnOfDoubles(renderer *app.Renderer) {
	for _, output := range renderer.Outputs {
		item := u.items[output.Address]
		if item == nil || item.LocalPath == "" || output.Slot.Form != spec.Region || output.Switch {
			continue
		}
		source := spec.Slot{Form: spec.WholeFile, Path: u.display(item.LocalPath)}
		if readers, _ := renderer.Apps.Only(output.Apps).Readers(item.Address, source); readers != nil && item.Globs == nil {
			renderer.Notice(item.Address, "%s reads its source as well as %s, and so gets it twice; move the source to a folder such as rules/", strings.Join(readers, ", "), output.Slot.Path)
		}
	}
}

// warnOfLosses says where destroy takes more than a user may expect.
func (u *run) warnOfLosses() {
	var earlier []spec.Address
	tracked := false
	for _, res := range u.resources {
		if res.change.Action != plan.Remove {
			continue
		}
		if res.Earlier() {
			earlier = append(earlier, res.Address)
		}
		if !tracked && !u.User && !res.Personal {
			tree := u.tree(res.path)
			tracked = tree != nil && tree.Tracks(res.path)
		}
	}
	if earlier != nil {
		u.warn("%s: you had it before loadout, and it goes too; to keep what is installed and only stop using loadout, delete the manifest instead",
			spec.Join(slices.Compact(earlier), ", "))
	}
	if tracked {
		instead := ""
		if u.exists(spec.LocalFile) {
			instead = "; to remove only your own entries, delete " + spec.LocalFile + " and run apply"
		}
		u.warn("git tracks files that this changes, so a commit removes their content for the whole team%s", instead)
	}
}

// warnOfArguments says which of a server's references end up on its command line.
func (u *run) warnOfArguments(item *spec.Item) {
	var exposed []string
	for part := range (spec.Server{Args: item.Server.CommandLine()}).References() {
		supplied := slices.Contains([]spec.Reference{spec.Env, spec.Secret, spec.CommandOutput}, part.Reference)
		if supplied && !slices.Contains(exposed, part.Value().HCL()) {
			exposed = append(exposed, part.Value().HCL())
		}
	}
	if exposed != nil {
		u.warn("%s: the value of %s is on its command line, where ps shows it to other users of this machine; "+
			"pass a secret in env if the server can read it there", item.Address, strings.Join(exposed, " and "))
	}
}
