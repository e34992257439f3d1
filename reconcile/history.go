package reconcile

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/secret/detect"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

// History is the generations that can be gone back to.
type History struct {
	Format      int                `json:"format"`
	Generations []state.Generation `json:"generations"`
}

// History lists the applies that are kept, oldest first. The last is the current one.
func (r *Reconciler) History() (History, error) {
	generations, err := r.Store().History()
	return History{1, generations}, err
}

// Previous is the generation that a plain rollback goes to: the one before the
// last, or before the one that the last rolled back to.
func (r *Reconciler) Previous() (int, error) {
	inventory, err := r.Store().Inventory(new(disk.Tracker))
	numbers := r.Store().Generations()
	if err != nil || len(numbers) == 0 {
		return 0, cmp.Or(err, errors.New("nothing has been applied here, so there is nothing to roll back"))
	}
	current := cmp.Or(inventory.RolledBack.To, numbers[len(numbers)-1])
	if i, _ := slices.BinarySearch(numbers, current); i > 0 {
		return numbers[i-1], nil
	}
	return 0, fmt.Errorf("generation %d is the oldest that is kept; loadout destroy removes everything", current)
}

// Declared is a digest of the manifest's files as they are now, whether or not they are valid.
func (r *Reconciler) Declared(files *disk.Tracker) spec.Digest {
	documents, _ := r.Documents(files) // Having none is a state too.
	var all []byte
	for _, document := range documents {
		all = fmt.Appendf(all, "%s %s\n", document.Name, spec.DigestText(document.Data))
	}
	return spec.DigestOf(all)
}

// recall takes what is wanted from a generation, in place of the manifest and its sources.
func (u *run) recall() error {
	snapshot, err := u.Store().Snapshot(u.Rollback)
	if err != nil {
		return err
	}
	if u.manifest = (&spec.Manifest{}); len(snapshot.Manifest) > 0 {
		documents := make([]spec.Document, len(snapshot.Manifest))
		for i, file := range snapshot.Manifest {
			documents[i] = spec.Document{Name: file.Name, Data: []byte(file.Text)}
		}
		if u.manifest, err = spec.Decode(u.Role(), documents, app.Builtin.Names()); err != nil {
			return err
		}
	}
	u.applied, u.items = byAddress(u.inventory.Items), byAddress(snapshot.Items)
	for _, item := range snapshot.Items {
		for version := item; version != nil; version = version.Team {
			u.dropIgnored(version)
			for _, tree := range []spec.Tree{version.Files, version.RootFiles} {
				for i, file := range tree {
					tree[i].Read = func() ([]byte, error) { return u.content.Read(file.Digest) }
				}
			}
		}
	}
	u.judgeRecalled()
	return u.recallTakeovers()
}

// dropIgnored keeps a rollback from copying a file of a team's source that git has since been told to ignore.
func (u *run) dropIgnored(item *spec.Item) {
	if u.User || item.Personal || item.LocalPath == "" {
		return
	}
	if tree := u.tree(item.LocalPath); tree != nil && !tree.Unshared(item.LocalPath, true) {
		item.Files = slices.DeleteFunc(item.Files, func(file spec.File) bool {
			return tree.Unshared(filepath.Join(item.LocalPath, file.Path), false)
		})
	}
}

// filesOf lists all the content of some items.
func filesOf(items []*spec.Item) []spec.File {
	var files []spec.File
	for _, item := range items {
		for ; item != nil; item = item.Team {
			files = append(append(files, item.Files...), item.RootFiles...)
		}
	}
	return files
}

// makesGeneration reports whether the apply changes what a rollback could go back to.
func (t *transaction) makesGeneration() bool {
	return t.plan.NeedsConsent() || len(t.staleLocks()) > 0 || len(t.Store().Generations()) == 0
}

// keepContent saves what the new generation needs. Items that are stopped have theirs already.
func (t *transaction) keepContent() error {
	return t.content.Add(slices.DeleteFunc(filesOf(t.next.inventory.Items), func(file spec.File) bool { return file.Read == nil }))
}

// addGeneration records the apply.
func (t *transaction) addGeneration() error {
	store := t.Store()
	snapshot := &state.Snapshot{Items: t.next.inventory.Items, Generation: state.Generation{
		Number: 1 + slices.Max(append(store.Generations(), 0)), Time: time.Now().UTC().Truncate(time.Second),
		Cause: t.cause(), Revision: t.Revision, Changed: map[plan.Action][]spec.Address{},
	}}
	snapshot.Dir, snapshot.Taken = t.Dir, t.takenOver()
	for address, action := range t.plan.Actions() {
		if !action.Stops() && address != plan.LocalAddress {
			snapshot.Changed[action] = append(snapshot.Changed[action], address)
		}
	}
	for _, addresses := range snapshot.Changed {
		slices.Sort(addresses)
	}
	for _, name := range t.manifest.Files {
		text, _ := detect.MaskTokens(t.manifest.Sources[name])
		snapshot.Manifest = append(snapshot.Manifest, state.ManifestFile{Name: name, Text: string(text)})
	}
	dropped, err := store.SaveSnapshot(snapshot)
	// Reading every generation is slow, so content is pruned for several at a time.
	if dropped && snapshot.Number%5 == 0 {
		t.pruneContent()
	}
	collect(t.Host, time.Now())
	return err
}

// command is how the user asks for this run.
func (u *run) command() string {
	switch {
	case u.Destroy:
		return "destroy" + u.Flag()
	case u.Rollback != 0:
		return fmt.Sprint("rollback ", u.Rollback, u.Flag())
	}
	return "apply" + u.Flag()
}

func (u *run) cause() string {
	switch {
	case u.Destroy:
		return "destroy"
	case u.Rollback != 0:
		return fmt.Sprint("rollback to ", u.Rollback)
	}
	return cmp.Or(u.Cause, "apply")
}

func (t *transaction) pruneContent() {
	used := map[spec.Digest]bool{}
	for _, number := range t.Store().Generations() {
		snapshot, err := t.Store().Snapshot(number)
		if err != nil {
			return // What it uses is unknown.
		}
		for _, file := range filesOf(snapshot.Items) {
			used[file.Digest] = true
		}
	}
	t.content.Prune(used)
}
