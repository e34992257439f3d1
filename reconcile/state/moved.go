package state

import (
	"maps"
	"os"
	"path/filepath"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/edit"
	"github.com/loadout/loadout/reconcile/place"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/spec"
)

// move corrects the real paths in state that was stored before its project was moved.
type move struct {
	from, to string
	// alone says that nothing outside the folder has moved with it.
	alone bool
}

// moveBetween gives the move from where a project was to where it is, and whether there was one. Either may be unknown.
func moveBetween(from, to string) (move, bool) {
	return move{from: from, to: to}, from != "" && to != "" && from != to
}

// path follows a path in the project. One outside it, such as that of the
// repository around it, has moved along only if it is gone.
func (m move) path(old string) string {
	if !filepath.IsAbs(old) {
		return old
	}
	if _, err := os.Lstat(old); (err == nil || m.alone) && !spec.Inside(m.from, old) {
		return old
	}
	relative, err := filepath.Rel(m.from, old)
	if err != nil {
		return old
	}
	return filepath.Join(m.to, relative)
}

func (m move) paths(list []string) {
	for i, old := range list {
		list[i] = m.path(old)
	}
}

// record leaves alone a key that holds the old folder, since an app's own file still has that key.
func (m move) record(record *plan.Record) {
	within := m.path(record.Within)
	// Outside the project, the only slot that has a Within is git's private list.
	if within != record.Within && spec.IsHostPath(record.Slot.Path) {
		record.Slot.Path = filepath.ToSlash(filepath.Join(within, "info", "exclude"))
	}
	record.Within = within
}

func (m move) records(records []plan.Record) {
	for i := range records {
		m.record(&records[i])
	}
}

func (m move) items(items []*spec.Item) {
	for _, item := range items {
		for ; item != nil; item = item.Team {
			item.LocalPath = m.path(item.LocalPath)
		}
	}
}

func (m move) traces(traces *Traces) {
	memos := make(map[string]edit.Memo, len(traces.Memos))
	for old, memo := range traces.Memos {
		memos[m.path(old)] = memo
	}
	traces.Memos = memos
	m.paths(traces.EmptyDirs)
}

func (m move) scopes(scopes *place.Scopes) {
	for _, dirs := range scopes.Only {
		m.paths(dirs)
	}
	for i := range scopes.Off {
		scopes.Off[i].Dir = m.path(scopes.Off[i].Dir)
	}
}

// FollowWorkspaces corrects the inventory of a manifest at user level, and its journal if any, for
// the workspaces that have been moved. It looks for them among some real paths, and among the projects.
func (i *Inventory) FollowWorkspaces(host spec.Host, journal *Journal, candidates []string) {
	var places map[string]string
	for from, mark := range maps.Clone(i.Marks) {
		if disk.Mark(from) == mark {
			continue
		}
		if places == nil {
			places = placesByMark(host, candidates)
		}
		if places[mark] == "" {
			continue
		}
		m := move{from: from, to: places[mark], alone: true}
		delete(i.Marks, from)
		i.Marks[m.to] = mark
		m.workspace(host, i.Records, &i.Traces)
		if journal != nil {
			m.workspace(host, journal.Records, &journal.Traces)
			m.paths(journal.Staged)
		}
	}
}

func placesByMark(host spec.Host, dirs []string) map[string]string {
	places := map[string]string{}
	for _, known := range readFolders(host) {
		places[disk.Mark(known.Dir)] = known.Dir
	}
	for _, dir := range dirs {
		places[disk.Mark(dir)] = dir
	}
	return places
}

func (m move) workspace(host spec.Host, records []plan.Record, traces *Traces) {
	for i := range records {
		record := &records[i]
		if old := host.Path(record.Slot.Path); record.Within != "" && spec.Inside(m.from, old) {
			record.Slot.Path, record.Within = host.Short(m.path(old)), m.path(record.Within)
		}
	}
	m.traces(traces)
}
