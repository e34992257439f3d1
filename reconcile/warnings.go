package reconcile

import (
	"fmt"
	"slices"

	"github.com/loadout/loadout/drivers/app"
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
		concerns[notice.Text] = append(concerns[notice.Text], notice.Address)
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
