package reconcile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"

	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/edit"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/spec"
)

// maxAppFile is the largest config file that is read, in bytes.
const maxAppFile = edit.MaxSize

// sharedFile is a file in which loadout owns some slots, read and parsed once.
type sharedFile struct {
	name   string
	format edit.Format
	// data is nil where the file is missing.
	data     []byte
	document *edit.Document
	err      error
	// doubtful says that another program may still be in the middle of saving the file.
	doubtful bool
	// lists holds each list that has been looked into, by its key.
	lists sync.Map
}

func readShared(files *disk.Tracker, path, name string, format edit.Format) *sharedFile {
	return readSharedWithin(new(edit.Budget), files, path, name, format)
}

// readSharedWithin is for one of any number of files that are in memory together.
func readSharedWithin(budget *edit.Budget, files *disk.Tracker, path, name string, format edit.Format) *sharedFile {
	file := &sharedFile{name: name, format: format}
	file.data, file.doubtful, file.err = readWithin(budget, files, path)
	if file.err == nil || errors.Is(file.err, fs.ErrNotExist) {
		file.document, file.err = budget.Parse(format, file.data)
	}
	return file
}

func (f *sharedFile) find(slot spec.Slot) (found plan.Found) {
	err := f.err
	if err == nil && slot.Form == spec.Member {
		found, err = f.member(slot)
	} else if err == nil {
		found.Value, found.Exists, err = f.document.Get(slot.Key...)
	}
	var syntax *edit.SyntaxError
	var markers *edit.MarkerError
	var merge *edit.MergeError
	switch {
	case errors.As(err, &merge):
		found.Failure = fmt.Sprintf("%s:%v; settle your own lines, keep either side of loadout's, then run apply again", f.name, merge)
	case errors.As(err, &markers):
		found.Damage = fmt.Sprintf("%s:%d: %s; repair or delete loadout's markers, then run apply again", f.name, markers.Line, markers.Cause)
	case errors.As(err, &syntax):
		found.Failure = fmt.Sprintf("%s:%d: %s; fix or delete it, then run apply again", f.name, syntax.Line, syntax.Cause)
	case err != nil:
		found.Failure = unreadable(f.name, err)
	}
	return found
}

// member decodes a list once, however many of its members are slots.
func (f *sharedFile) member(slot spec.Slot) (plan.Found, error) {
	key := strings.Join(slot.Key, "\x00")
	byName, known := f.lists.Load(key)
	if !known {
		value, exists, err := f.document.Get(slot.Key...)
		list, isList := value.([]any)
		if err != nil {
			return plan.Found{}, err
		} else if exists && !isList {
			return plan.Found{Failure: fmt.Sprintf("%s: %s is not a list; fix it, then run apply again", f.name, strings.Join(slot.Key, "."))}, nil
		}
		members := map[string][]any{}
		for _, member := range list {
			name := strings.ToLower(app.MemberName(member))
			members[name] = append(members[name], member)
		}
		byName, _ = f.lists.LoadOrStore(key, members)
	}
	for _, member := range byName.(map[string][]any)[strings.ToLower(slot.Member)] {
		if app.IsMember(slot, member) {
			return plan.Found{Exists: true, Value: member}, nil
		}
	}
	return plan.Found{}, nil
}

func unreadable(name string, err error) string {
	if errors.Is(err, disk.ErrBeingWritten) {
		return fmt.Sprintf("%s: %s; run apply again once it is saved", name, cause(err))
	}
	return fmt.Sprintf("%s: %s; fix that, then run apply again", name, cause(err))
}

// cause is an error without the path that the message around it already names.
func cause(err error) string {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err.Error()
	}
	if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		return linkErr.Err.Error()
	}
	return err.Error()
}
