package reconcile

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/spec"
)

// realSlot is a slot under the one path that stands for its file, however it is linked or spelled.
func (u *run) realSlot(slot spec.Slot) spec.Slot {
	slot.Path = u.names.OfSpelling(u.realPath(slot.Path))
	if slot.Shared() {
		slot.Path = u.names.OfLink(slot.Path)
	}
	return slot
}

// noteRoute records how one of the slots of a whole file or folder reaches it.
func (u *run) noteRoute(res *resource, slot spec.Slot) {
	if slot.Shared() {
		return
	}
	path := u.absolute(slot.Path)
	entry, real := filepath.Join(u.realPath(filepath.Dir(path)), filepath.Base(path)), u.realPath(slot.Path)
	switch {
	case entry != real && !slices.Contains(res.links, entry):
		res.links = append(res.links, entry)
	case entry == real:
		res.direct = true
		if real != res.path {
			res.formerly = real
		}
	}
}

// borrowed reports whether a resource is a link to something that loadout did not
// make. Only the link is then loadout's to replace or remove.
func (res *resource) borrowed() bool {
	return !res.direct && res.links != nil && (res.Earlier() || len(res.Records) == 0)
}

// heedRoutes completes the change of a resource that is reached through a link, or under another spelling.
func (u *run) heedRoutes(res *resource) {
	c := &res.change
	if res.formerly != "" && res.Want != nil && c.Action == plan.None {
		c.Action, c.Reason = plan.Update, "its name changes in letter case"
	}
	if res.Slot.Shared() || c.Action != plan.Update && c.Action != plan.Remove {
		return
	}
	var note string
	switch {
	case res.borrowed():
		c.Backup, note = false, fmt.Sprintf("only the link goes, and %s stays as it is", u.display(res.path))
	case u.realPath(res.Slot.Path) != u.absolute(res.Slot.Path) && c.Backup:
		note = "a link leads from there to " + u.display(res.path)
	default:
		return
	}
	c.Reason = strings.TrimPrefix(c.Reason+"; "+note, "; ")
}

// targets gives the resource once for each path that its change is written to.
func (res *resource) targets() []*resource {
	if !res.Found.Exists || !res.borrowed() {
		return []*resource{res}
	}
	list := make([]*resource, len(res.links))
	for i, link := range res.links {
		atLink := *res
		atLink.path, atLink.Found.Files = link, nil
		list[i] = &atLink
	}
	return list
}
