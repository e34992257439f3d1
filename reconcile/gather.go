package reconcile

import (
	"cmp"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

// resource is a slot, with where it really is and what it needs.
type resource struct {
	plan.Resource
	// path is the real path of the file or folder.
	path   string
	change plan.Change

	// links are the real paths of the symbolic links through which slots name a whole
	// file or folder, and direct says that a slot also names it without one.
	links  []string
	direct bool
	// formerly is its path in another letter case, on a disk that ignores case.
	formerly string

	// original is what a rollback gives back, and imported the import that then holds again.
	original *app.Output
	imported *state.Import
	// deniedNow is what its file denies to group and others, and deniedBefore what it did with the original.
	deniedNow, deniedBefore fs.FileMode
	// stays says that the slot and its records are left as they are.
	stays bool
}

// content is what a write puts in the slot, or nil.
func (res *resource) content() *app.Output { return cmp.Or(res.Want, res.original) }

// gather joins what is wanted with what state and the lock say was written.
// Slots are one resource where links lead them to one real file and key.
func (u *run) gather(r *rendering) {
	byPlace := make(map[string]*resource, len(r.team.Outputs)+len(r.mine.Outputs))
	find := func(record plan.Record) *resource {
		place := u.realSlot(record.Slot)
		key := place.String()
		found := byPlace[key]
		if found == nil {
			found = &resource{path: place.Path, Resource: plan.Resource{
				Slot: record.Slot, Address: record.Address, Apps: record.Apps, Holder: record.Holder,
			}}
			byPlace[key], u.resources = found, append(u.resources, found)
		}
		u.noteRoute(found, record.Slot)
		return found
	}
	want := func(output *app.Output) {
		find(plan.Record{Slot: output.Slot, Address: output.Address, Apps: output.Apps, Holder: u.holder(output)}).want(output)
	}
	for i := range r.mine.Outputs {
		want(&r.mine.Outputs[i])
	}
	for i := range r.team.Outputs {
		if !r.withheld[i] {
			want(&r.team.Outputs[i])
		}
	}
	records := slices.Clip(u.records())
	taken, waiting := u.takeovers()
	for _, imported := range taken {
		records = append(records, imported.Record)
	}
	for _, record := range records {
		found := find(record)
		found.Records = append(found.Records, record)
	}
	apps := u.apps()
	for address, locked := range u.lock.pins {
		for _, written := range locked.Outputs {
			if readers, format := apps.Readers(address, written.Slot); readers != nil && !u.User && address.Kind().CheckName(address.Name()) == nil {
				if applied := u.applied[address]; applied != nil {
					readers = slices.DeleteFunc(readers, func(name string) bool { return !slices.Contains(applied.Apps, name) })
				}
				found := find(plan.Record{Slot: written.Slot, Address: address, Apps: readers, Holder: plan.Holder{Format: format}})
				found.Locked = append(found.Locked, written.Digest)
			}
		}
	}

	if u.Rollback != 0 {
		u.giveBack(find)
	}
	for _, res := range u.resources {
		// A workspace that is missing may have been moved, or be on a disk that comes back.
		if res.content() == nil && u.User && !u.Destroy && res.Within != "" && !u.exists(res.Within) {
			res.stays = true
		}
	}
	u.yieldToOthers(byPlace)

	// An app keeps the entry that works, and gets no second one beside it.
	held := map[string]bool{}
	for _, imported := range waiting {
		held[string(imported.Address)+u.realSlot(imported.Slot).Path] = true
	}
	u.next.waiting, u.next.taken = waiting, taken
	// The lock names an imported entry's slot before loadout has written it. Once its block is gone, it is the user's again.
	theirs := map[*resource]bool{}
	for _, imported := range u.imports {
		if res := byPlace[u.realSlot(imported.Slot).String()]; res != nil && res.content() == nil && len(res.Records) == 0 {
			theirs[res] = true
		}
	}
	sources := u.localSources()
	u.resources = slices.DeleteFunc(u.resources, func(res *resource) bool {
		// What is installed of an item whose source failed stays as it is.
		item := u.items[res.Address]
		return item != nil && item.Failure != "" || theirs[res] || len(held) > 0 && held[string(res.Address)+res.path] || !u.admit(res, sources)
	})
	slices.SortFunc(u.resources, func(a, b *resource) int {
		return cmp.Or(cmp.Compare(a.Address, b.Address), cmp.Compare(a.Slot.Path, b.Slot.Path), slices.Compare(a.Slot.Key, b.Slot.Key),
			cmp.Compare(a.Slot.Member, b.Slot.Member))
	})
}

// records is what state has, then what an interrupted apply meant to write.
func (u *run) records() []plan.Record {
	if u.journal == nil {
		return u.inventory.Records
	}
	return slices.Concat(u.inventory.Records, u.journal.Records)
}

func (u *run) holder(output *app.Output) plan.Holder {
	holder := plan.Holder{Format: output.Format, Personal: output.Site.Personal}
	// A workspace may be someone else's checkout, whose links are not to be trusted.
	if holder.Personal && output.Site.Holds(output.Slot.Path) {
		if holder.Within = output.Site.Dir; filepath.Base(output.Slot.Path) != "exclude" {
			holder.Within = cmp.Or(u.files.Repository(output.Site.Dir), output.Site.Dir)
		}
	}
	return holder
}

// confines gives the folder that a resource's real path stays in, or "".
func (u *run) confines(res *resource) string {
	if res.Personal {
		return res.Within
	}
	return u.Dir
}

func (res *resource) want(output *app.Output) {
	first := res.Want
	if first == nil {
		res.Want = output
		return
	}
	if first.Site.Personal && !output.Site.Personal {
		return
	}
	res.Apps = slices.Compact(slices.Sorted(slices.Values(slices.Concat(res.Apps, output.Apps))))
	if first.Failure = cmp.Or(first.Failure, output.Failure); first.Failure == "" && plan.DigestOf(first) != plan.DigestOf(output) {
		first.Failure = fmt.Sprintf("%s is a link to the same place, and needs other content; replace the link with a copy", output.Slot.Path)
	}
}

// sourceIndex maps each local source's real path, and each folder above one,
// to the item that it belongs to.
type sourceIndex struct{ at, below map[string]spec.Address }

func (u *run) localSources() sourceIndex {
	index := sourceIndex{map[string]spec.Address{}, map[string]spec.Address{}}
	for _, item := range sortedItems(u.items) {
		for ; item != nil; item = item.Team {
			if item.LocalPath == "" {
				continue
			}
			index.at[item.LocalPath] = item.Address
			disk.Upward(item.LocalPath, func(dir string) bool {
				_, known := index.below[dir]
				index.below[dir] = item.Address
				return known
			})
		}
	}
	return index
}

// admit reports whether loadout may own a resource at all, and blocks one that
// lies where it must not write.
func (u *run) admit(res *resource, sources sourceIndex) bool {
	if item := u.items[res.Address]; item != nil && item.LocalPath == res.path {
		return false
	}
	source := sources.below[res.path]
	if source == "" {
		source = sources.at[disk.Upward(res.path, func(dir string) bool { return sources.at[dir] != "" })]
	}
	confines := u.confines(res)
	inGit := slices.ContainsFunc(strings.Split(strings.TrimPrefix(res.path, confines), string(filepath.Separator)), func(name string) bool {
		return strings.EqualFold(name, ".git")
	})
	switch {
	case source != "":
		res.Found.Failure = fmt.Sprintf("%s overlaps the source of %s; move that source", res.Slot.Path, source)
	case confines != "" && (!disk.Inside(confines, res.path) || res.path == confines || inGit):
		res.Found.Failure = fmt.Sprintf("%s leads through a link to %s, where a project's files may not be written; replace the link", res.Slot.Path, res.path)
	default:
		return true
	}
	return res.Want != nil
}
