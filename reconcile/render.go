package reconcile

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/spec"
)

// render gives every output that the manifest wants, and warns of what is left.
func (u *run) render() []app.Output {
	renderer := app.Renderer{Apps: app.Builtin.Only(u.manifest.Apps), Exists: u.exists}
	for _, item := range sortedItems(u.items) {
		if live(item) {
			renderer.Add(item)
			for _, warning := range item.Warnings {
				renderer.Notices = append(renderer.Notices, app.Notice{Address: item.Address, Text: warning})
			}
		}
	}
	u.warnOfNotices(renderer.Notices)
	u.warnOfShadows(renderer.Apps, renderer.Outputs)
	return renderer.Outputs
}

// absolute is the path of a slot, before links are followed.
func (r *Reconciler) absolute(path string) string {
	if path = filepath.FromSlash(path); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(r.Dir, path)
}

func (u *run) exists(path string) bool {
	_, err := u.files.Kind(u.realPath(path))
	return err == nil
}

// realPath is the path of a slot with links followed, as far as they can be.
func (u *run) realPath(path string) string {
	if resolved, err := u.files.Real(u.absolute(path)); err == nil {
		return resolved
	}
	return u.absolute(path)
}

func (u *run) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(u.plan.Warnings, warning) {
		u.plan.Warnings = append(u.plan.Warnings, warning)
	}
}

// warnOfNotices says each thing once, for all the items that it concerns.
func (u *run) warnOfNotices(notices []app.Notice) {
	concerns := map[string][]spec.Address{}
	for _, notice := range notices {
		concerns[notice.Text] = append(concerns[notice.Text], notice.Address)
	}
	for _, text := range slices.Sorted(maps.Keys(concerns)) {
		u.plan.Warnings = append(u.plan.Warnings, spec.Join(slices.Compact(concerns[text]), ", ")+": "+text)
	}
}

func (u *run) warnOfShadows(apps app.Set, outputs []app.Output) {
	written := map[string]bool{}
	for _, output := range outputs {
		written[output.Slot.Path] = true
	}
	for _, a := range apps {
		for _, shadow := range a.Shadows {
			concernsUs := written[shadow.File] && u.exists(shadow.Hidden) || written[shadow.Hidden] && u.exists(shadow.File)
			if concernsUs && u.realPath(shadow.File) != u.realPath(shadow.Hidden) {
				u.warn("%s does not read %s while %s exists", a.Name, shadow.Hidden, shadow.File)
			}
		}
	}
}
