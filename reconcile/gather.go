package reconcile

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/spec"
)

// resource is a slot, with where it really is and what it needs.
type resource struct {
	plan.Resource
	// path is the real path of the file or folder.
	path   string
	change plan.Change
}

// gather joins what is wanted with what state and the lock say was written.
// Slots are one resource where links lead them to one real file and key.
func (u *run) gather(outputs []app.Output) {
	byPlace := make(map[string]*resource, len(outputs))
	find := func(address spec.Address, slot spec.Slot, apps []string) *resource {
		place := slot
		place.Path = u.realPath(slot.Path)
		key := place.String()
		found := byPlace[key]
		if found == nil {
			found = &resource{Resource: plan.Resource{Slot: slot, Address: address, Apps: apps}, path: place.Path}
			byPlace[key], u.resources = found, append(u.resources, found)
		}
		return found
	}
	for i := range outputs {
		output := &outputs[i]
		find(output.Address, output.Slot, output.Apps).want(output)
	}
	for _, record := range u.records() {
		found := find(record.Address, record.Slot, record.Apps)
		found.Records = append(found.Records, record)
	}
	for address, locked := range u.lock {
		for _, written := range locked.Outputs {
			if readers := app.Builtin.Readers(address, written.Slot); readers != nil && spec.CheckName(address.Name()) == nil {
				found := find(address, written.Slot, readers)
				found.Locked = append(found.Locked, written.Digest)
			}
		}
	}

	sources := u.localSources()
	u.resources = slices.DeleteFunc(u.resources, func(res *resource) bool {
		// What is installed of an item whose source failed stays as it is.
		item := u.items[res.Address]
		return item != nil && item.Failure != "" || !u.admit(res, sources)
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

func (res *resource) want(output *app.Output) {
	first := res.Want
	if first == nil {
		res.Want = output
		return
	}
	res.Apps = slices.Compact(slices.Sorted(slices.Values(slices.Concat(res.Apps, output.Apps))))
	second := plan.Resource{Slot: output.Slot, Want: output}
	if first.Failure = cmp.Or(first.Failure, output.Failure); first.Failure == "" && res.Record(plan.None).Digest != second.Record(plan.None).Digest {
		first.Failure = fmt.Sprintf("%s is a link to the same place, and needs other content; replace the link with a copy", output.Slot.Path)
	}
}

// sourceIndex maps each local source's real path, and each folder above one,
// to the item that it belongs to.
type sourceIndex struct{ at, below map[string]spec.Address }

func (u *run) localSources() sourceIndex {
	index := sourceIndex{map[string]spec.Address{}, map[string]spec.Address{}}
	for _, item := range sortedItems(u.items) {
		if item.LocalPath != "" {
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
		if !item.Enabled {
			u.warn("%s is disabled, but its source is %s, where apps load it; move the source", res.Address, res.Slot.Path)
		}
		return false
	}
	source := sources.below[res.path]
	if source == "" {
		source = sources.at[disk.Upward(res.path, func(dir string) bool { return sources.at[dir] != "" })]
	}
	inGit := slices.ContainsFunc(strings.Split(strings.TrimPrefix(res.path, u.Dir), string(filepath.Separator)), func(name string) bool {
		return strings.EqualFold(name, ".git")
	})
	switch {
	case source != "":
		res.Found.Failure = fmt.Sprintf("%s overlaps the source of %s; move that source", res.Slot.Path, source)
	case !disk.Inside(u.Dir, res.path) || res.path == u.Dir || inGit:
		res.Found.Failure = fmt.Sprintf("%s leads through a link to %s, where a project manifest may not write; replace the link", res.Slot.Path, res.path)
	default:
		return true
	}
	return res.Want != nil
}
