package reconcile

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/loadout/loadout/drivers/applock"
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/edit"
	"github.com/loadout/loadout/spec"
)

// fileWrite replaces or removes a whole file.
type fileWrite struct {
	*transaction
	place
	// data is nil to remove the file.
	data []byte
	// durable is for a file that could not be made again after a power cut.
	durable, backUp bool
	// private makes a new file readable by its owner only.
	private bool
	// denied is taken from the mode of a new file, and exposed gives that mode to one that exists.
	denied  fs.FileMode
	exposed bool
}

func (w *fileWrite) stage() error {
	if w.backUp {
		old, err := os.ReadFile(w.path)
		if err == nil {
			err = w.save(w.name, old, false)
		}
		if err != nil {
			return err
		}
	}
	if w.data == nil {
		return disk.Writable(filepath.Dir(w.path))
	}
	if err := os.MkdirAll(filepath.Dir(w.path), 0o777); err != nil {
		return err
	}
	mode := fs.FileMode(0o666)
	if w.private {
		mode = 0o600
	}
	if w.exposed {
		return disk.Create(w.staged, w.data, mode&^w.denied, w.durable)
	}
	return disk.CreateLike(w.staged, w.data, w.path, mode&^w.denied, w.durable)
}

var errJustChanged = errors.New("another program changed it just now")

func (w *fileWrite) commit(context.Context) error {
	if !w.files.Still(w.path) {
		return errJustChanged
	}
	defer w.files.Wrote(w.path, "")
	if w.data == nil {
		return os.Remove(w.path)
	}
	if err := os.Rename(w.staged, w.path); err != nil {
		return err
	}
	return w.respell()
}

// sharedWrite edits slots in a file that others write too.
type sharedWrite struct {
	fileWrite
	resources []*resource
	// from is the file that data was made from, and memo the memo that went with it.
	from *sharedFile
	memo edit.Memo
	// inPlace keeps the file itself, for its other names or for a program that may have it open.
	inPlace bool
}

func (w *sharedWrite) edit(file *sharedFile) error {
	var ops []edit.Op
	for _, res := range w.resources {
		ops = append(ops, res.change.Edits...)
		w.backUp = w.backUp || res.change.Backup
	}
	info, _ := os.Lstat(w.path)
	w.inPlace = file.doubtful || disk.HardLinked(info)
	// Unlike a rename, a write in place can be cut short by a power cut.
	w.backUp = w.backUp || w.inPlace && len(file.data) > 0
	data, memo, err := file.document.Apply(ops, w.memo)
	w.mu.Lock()
	defer w.mu.Unlock()
	memos := w.next.inventory.Memos
	w.from, w.data, memos[w.path] = file, data, memo
	if len(memo) == 0 {
		delete(memos, w.path)
	}
	return err
}

// commit looks at the file once more. If its app has written it meanwhile, the
// edits are made again on what it wrote, so that neither update is lost.
func (w *sharedWrite) commit(ctx context.Context) error {
	if lock := w.appLock(); lock.Style != "" {
		// An interrupt must not stop the renames half way.
		release, err := applock.Take(context.WithoutCancel(ctx), lock.Style, w.Host.Path(lock.Path))
		if err != nil {
			return err
		}
		defer release()
	}
	for range 10 {
		doubtful, err := w.files.AwaitRest(w.path)
		if err != nil {
			return err
		}
		same, err := disk.Holds(w.path, w.from.data)
		if err != nil {
			return err
		}
		if same && doubtful && !w.inPlace {
			return disk.ErrBeingWritten
		}
		if same {
			if done, err := w.replace(); done || err != nil {
				return err
			}
		}
		w.raced = true
		now := readShared(new(disk.Tracker), w.path, w.name, w.from.format)
		for _, res := range w.resources {
			if !reflect.DeepEqual(now.find(res.Slot), res.Found) {
				return errJustChanged
			}
		}
		_ = os.Remove(w.staged) // Staging reports it if this mattered.
		if err = w.edit(now); err == nil {
			err = w.stage()
		}
		if err != nil {
			return err
		}
	}
	return errors.New("another program keeps writing it")
}

// replace reports false where another program began to save the file at that very moment.
func (w *sharedWrite) replace() (done bool, err error) {
	defer w.files.Wrote(w.path, "")
	if !w.inPlace || w.data == nil {
		return disk.Swap(w.staged, w.path, w.data == nil, w.from.data)
	}
	return true, disk.Overwrite(w.path, w.data)
}

// appLock is the lock that the file's app takes to write it, if any.
func (w *sharedWrite) appLock() spec.FileLock {
	for _, a := range w.apps() {
		for _, file := range a.User.Servers {
			if file.Lock.Style != "" && w.private && w.realPath(file.Path) == w.path {
				return file.Lock
			}
			// A lock that lies beside its file moves with it.
			if i := slices.IndexFunc(file.Aliases, func(alias string) bool { return w.realPath(alias) == w.path }); i >= 0 && file.Lock.Path == file.Path+".lock" {
				return spec.FileLock{Style: file.Lock.Style, Path: file.Aliases[i] + ".lock"}
			}
		}
	}
	return spec.FileLock{}
}
