package reconcile

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

// write changes one file or folder in two steps.
type write interface {
	// stage makes the new content under a temporary name, and backs up the old.
	// Stages run at the same time.
	stage() error
	// commit puts it in place by renaming.
	commit(ctx context.Context) error
	target() place
}

// place is where a write lands, and the temporary file or folder that it uses.
type place struct {
	name, path, staged string
	// formerly is the same path in another letter case, if the disk has it under that.
	formerly string
}

func (res *resource) place(staged string) place {
	return place{name: res.Slot.Path, path: res.path, staged: staged, formerly: res.formerly}
}

// respell makes sure of the new name's letter case, where the disk would keep the old one.
func (p place) respell() error {
	if p.formerly == "" {
		return nil
	}
	return os.Rename(p.formerly, p.path)
}

func (p place) target() place { return p }

// transaction carries out a plan: journal, stage everything, rename everything,
// then record. Whatever can fail for want of space or rights fails in staging,
// before any app sees a change.
type transaction struct {
	*run
	unique string
	backup state.Backup
	writes []write

	mu sync.Mutex
	// backedUp is the backup's folder once it holds something.
	backedUp string
	// raced says that an app wrote to one of the files meanwhile.
	raced bool
}

func newTransaction(u *run) *transaction {
	return &transaction{run: u, unique: strings.ToLower(rand.Text()[:8]), backup: u.Store().Backup(time.Now())}
}

// step marks a point at which a crash must leave every file whole.
func (t *transaction) step() {
	if t.BeforeWrite != nil {
		t.BeforeWrite()
	}
}

func (t *transaction) execute(ctx context.Context) error {
	if err := t.prepare(); err != nil {
		return err
	}
	store, journal := t.Store(), t.newJournal()
	for dir, files := range t.next.roots {
		t.step()
		if err := t.placeRoot(dir, files); err != nil {
			return fmt.Errorf("%w; nothing was written", err)
		}
	}
	t.step()
	if err := store.SaveJournal(t.files, journal); err != nil {
		return fmt.Errorf("%w; nothing was written", err)
	}
	generation := t.makesGeneration()
	var staging errgroup.Group
	if generation {
		staging.Go(t.keepContent)
	}
	if err := cmp.Or(t.stage(ctx), staging.Wait()); err != nil {
		t.sweep(journal)
		_ = store.SaveJournal(t.files, t.journal) // One that stays behind does no harm.
		return fmt.Errorf("%w; nothing was written", err)
	}
	if slices.ContainsFunc(t.resources, func(res *resource) bool { return res.Want != nil && res.Want.Relayed }) {
		key := t.Dir
		if t.User {
			key = state.UserEnvironment
		}
		_ = state.SaveEnvironment(t.Host, key) // It only helps an app that strips the environment.
	}
	// Definitions come first, so that an app never sees an entry before loadout can serve it.
	if !t.definitions.Holds(t.next.definitions) {
		t.step()
		if err := store.SaveDefinitions(t.files, t.next.definitions); err != nil {
			t.sweep(journal)
			return err
		}
	}
	for _, w := range t.writes {
		t.step()
		if err := w.commit(ctx); err != nil {
			t.sweep(journal)
			return fmt.Errorf("%s: %s; every file is whole, and the next apply does the rest", w.target().name, cause(err))
		}
	}
	t.step()
	t.sweep(journal)
	t.step()
	if err := store.SaveInventory(t.files, t.next.inventory); err != nil {
		return err
	}
	if generation {
		t.step()
		if err := t.addGeneration(); err != nil {
			return err
		}
	}
	if !t.importsHold() {
		t.step()
		if err := store.SaveImports(t.files, t.next.imports()); err != nil {
			return err
		}
	}
	t.step()
	return store.SaveJournal(t.files, nil)
}

// prepare turns the changed resources into writes, one for each real path.
func (t *transaction) prepare() error {
	edited := map[string]*sharedWrite{}
	var targets []*resource
	for _, res := range t.next.writes {
		targets = append(targets, res.targets()...)
	}
	for _, res := range targets {
		at := res.place(disk.TempName(res.path, t.unique))
		switch res.Slot.Form {
		case spec.Folder:
			t.writes = append(t.writes, t.newFolderWrite(res))
		case spec.WholeFile:
			w := &fileWrite{transaction: t, place: at, backUp: res.change.Backup}
			w.denied, w.exposed = t.denied(res), res.Found.Exposed
			if res.content() != nil {
				w.data = []byte(res.content().Value.(string))
			}
			t.writes = append(t.writes, w)
		default:
			if edited[res.path] == nil {
				edited[res.path] = &sharedWrite{fileWrite: fileWrite{transaction: t, place: at, durable: true}, memo: t.next.inventory.Memos[res.path]}
				// Apps keep their user-level files private, since people put tokens there.
				edited[res.path].private = res.Personal && res.Within == ""
				t.writes = append(t.writes, edited[res.path])
			}
			edited[res.path].denied |= t.denied(res)
			edited[res.path].resources = append(edited[res.path].resources, res)
		}
	}
	var editing errgroup.Group
	editing.SetLimit(runtime.GOMAXPROCS(0))
	for path, w := range edited {
		editing.Go(func() error {
			if err := w.edit(t.shared[path]); err != nil {
				return fmt.Errorf("%s: %w; nothing was written", w.name, err)
			}
			return nil
		})
	}
	if err := editing.Wait(); err != nil {
		return err
	}
	// The lock is last: it must not vouch for output that is not there yet.
	for _, lock := range t.staleLocks() {
		path, err := t.lockPath(lock)
		if err != nil {
			return err
		}
		at := place{name: lock.name, path: path, staged: disk.TempName(path, t.unique)}
		t.writes = append(t.writes, &fileWrite{transaction: t, place: at, data: lock.next, durable: true})
	}
	return nil
}

// newJournal also carries forward what an interrupted apply left.
func (t *transaction) newJournal() *state.Journal {
	traces := &t.next.inventory.Traces
	journal := &state.Journal{Dir: t.Dir}
	if t.journal != nil {
		journal.Records, journal.Staged = slices.Clone(t.journal.Records), slices.Clone(t.journal.Staged)
	}
	for _, res := range t.next.writes {
		if res.Want != nil {
			journal.Records = append(journal.Records, res.Record(res.change.Action))
		}
	}
	looked := map[string]bool{}
	for _, w := range t.writes {
		at := w.target()
		journal.Staged = append(journal.Staged, at.staged)
		if parent := filepath.Dir(at.path); !looked[parent] {
			looked[parent] = true
			if dir := disk.Upward(parent, isThere); isEmptyDir(dir) && !slices.Contains(traces.EmptyDirs, dir) && !t.mayHaveMade(dir) {
				traces.EmptyDirs = append(traces.EmptyDirs, dir)
			}
		}
	}
	slices.Sort(traces.EmptyDirs)
	slices.Sort(journal.Staged)
	journal.Staged, journal.Traces = slices.Compact(journal.Staged), *traces
	return journal
}

// mayHaveMade reports whether an interrupted apply could have left a folder empty.
func (t *transaction) mayHaveMade(dir string) bool {
	return t.journal != nil && slices.ContainsFunc(t.records(), func(record plan.Record) bool { return disk.Inside(dir, t.realPath(record.Slot.Path)) })
}

// syncsAtOnce is how many files wait for the disk together, which can then flush them in one go.
const syncsAtOnce = 32

func (t *transaction) stage(ctx context.Context) (first error) {
	stage := func(w write) {
		t.step()
		err := ctx.Err()
		if err == nil {
			err = w.stage()
		}
		t.mu.Lock()
		defer t.mu.Unlock()
		if err != nil && first == nil {
			first = fmt.Errorf("%s: %s", w.target().name, cause(err))
		}
	}
	isFolder := func(w write) bool { _, is := w.(*folderWrite); return is }
	var files sync.WaitGroup
	files.Go(func() { eachAtOnce(syncsAtOnce, slices.DeleteFunc(slices.Clone(t.writes), isFolder), stage) })
	each(slices.DeleteFunc(slices.Clone(t.writes), func(w write) bool { return !isFolder(w) }), stage)
	files.Wait()
	return first
}

func (t *transaction) save(name string, data []byte, exec bool) error {
	t.mu.Lock()
	t.backedUp = t.backup.Dir
	t.mu.Unlock()
	if err := t.backup.Save(name, data, exec); err != nil {
		return fmt.Errorf("its backup in %s: %s", t.backup.Dir, cause(err))
	}
	return nil
}
