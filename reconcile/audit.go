package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/source"
	"github.com/loadout/loadout/reconcile/audit"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

// auditor looks at one manifest, and at all that the apps load beside it.
type auditor struct {
	*run
	report *audit.Report
	// owned holds the entries that some manifest has written or wants, by placeKey.
	owned map[string]bool
	// seen holds the real paths that have been searched for hidden text.
	seen map[string]bool
}

// Audit looks for what is unsafe or unaccounted for. It starts no server, writes
// only to the cache, and reports what it cannot read instead of stopping at it.
func (r *Reconciler) Audit(ctx context.Context) (*audit.Report, error) {
	u, err := r.newRun(ctx, Options{}, disk.Recall(r.memoryPath()))
	if ctx.Err() != nil && err != nil {
		return nil, ctx.Err()
	}
	a := &auditor{run: u, report: audit.NewReport(), owned: map[string]bool{}, seen: map[string]bool{}}
	if err != nil {
		a.run = r.emptyRun(Options{}, new(disk.Tracker))
		a.withoutPlan(err)
	}
	defer a.close()
	a.declarations()
	a.resolved()
	a.drift()
	a.appFiles()
	a.report.Sort()
	return a.report, ctx.Err()
}

// withoutPlan reports why there is no plan, and loads what can still be had.
func (a *auditor) withoutPlan(err error) {
	const next = "fix that, then run audit again"
	if problems, ok := errors.AsType[*spec.Problems](err); ok {
		for _, d := range problems.Diagnostics {
			at := a.place(spec.ManifestFile)
			if d.Subject != nil {
				at = a.place(spec.Line(*d.Subject))
			}
			// The detail may quote the line, and the line may hold a secret.
			a.report.Add(audit.Unchecked, at, d.Summary, "loadout validate"+a.Flag()+" says more; "+next)
		}
	} else {
		a.report.Add(audit.Unchecked, a.place(spec.ManifestFile), err.Error(), next)
	}
	// The first fault is reported above, and any other shows once that is fixed.
	_ = a.readLocks()
	a.manifest, _ = a.Manifest(a.files)
	a.manifest = cmp.Or(a.manifest, &spec.Manifest{})
	_ = a.loadPolicy()
}

// place names a line of the manifest so that it can be found from anywhere.
func (a *auditor) place(line string) audit.Place {
	at := audit.PlaceOf(line)
	at.File = a.display(a.absolute(at.File))
	return at
}

// declarations checks the manifest's own text.
func (a *auditor) declarations() {
	for _, d := range a.manifest.Items {
		for ; d != nil; d = d.Team {
			if d.Address.Kind() == spec.KindServer {
				a.report.Secrets(string(d.Address), d.Server, a.place(spec.Line(d.At)), a.manifest.Sources[d.At.Filename])
			}
		}
	}
	documents, _ := a.Documents(a.files) // Planning has reported any fault.
	for _, document := range documents {
		at := a.place(document.Name)
		a.report.Tokens(at.File, document.Data)
		urls := []string{a.manifest.Registries.URL}
		for _, index := range a.manifest.Registries.Indexes {
			urls = append(urls, index.URL)
		}
		for _, url := range urls {
			if at.Line = audit.LineOf(document.Data, `"`+url+`"`, 0); at.Line > 0 {
				a.report.Location("a registry", url, at)
			}
		}
	}
}

// resolved checks the items, the members of packages included.
func (a *auditor) resolved() {
	for _, item := range sortedItems(a.items) {
		d := a.manifest.Find(item.Outermost())
		if d == nil || !item.Enabled || item.Former {
			continue
		}
		name, at, server := string(item.Address), a.place(spec.Line(d.At)), item.Server
		switch v := a.guard.refused[item.Address]; {
		case v != nil:
			a.report.Add(audit.PolicyViolation, at, fmt.Sprintf("%s breaks %s: %s", name, v.Rule, v.What), v.Next)
		case strings.Contains(item.Failure, source.HiddenCause):
			a.report.Add(audit.HiddenUnicode, at, name+": "+item.Failure, "find out how it got there")
		case item.Failure != "":
			a.report.Add(audit.Unchecked, at, name+": "+item.Failure, "fix that, then run audit again")
		}
		if item.Inherited == "" {
			a.report.Location(name, cmp.Or(item.Pin.From.Location, item.Source.Location), at)
		}
		if server == nil && d.Address == item.Address && d.Address.Kind() == spec.KindServer {
			server = &d.Server
		}
		if server == nil {
			continue
		}
		a.report.Server(name, item, *server, at)
		locked := a.lock.pins[item.Address].Pin.Source == item.Source || a.localLock.pins[item.Address].Pin.Source == item.Source
		if item.Source.Remote() && item.Inherited == "" && !locked && item.Pin.Revision() != item.Source.Version {
			a.report.Add(audit.Unpinned, at, name+" has no pin in the lock", "run loadout apply"+a.Flag()+", and commit the lock")
		}
	}
}

// drift reports the plan's changes.
func (a *auditor) drift() {
	for _, res := range a.resources {
		if res.change.Added.Keys != nil {
			at := audit.Place{File: a.display(a.absolute(res.Slot.Path)), Line: a.shared[res.path].document.Line(res.Slot.Key...)}
			what, next := describeAdded(res)
			a.report.Add(audit.AddedKey, at, what, next)
		}
	}
	apply := "loadout apply" + a.Flag()
	for _, c := range a.plan.Changes {
		switch at := (audit.Place{File: a.display(a.absolute(c.Path))}); {
		case c.Path != "" && (c.Drift || c.Action == plan.Conflict):
			a.report.Add(audit.Drift, at, fmt.Sprintf("%s: %s", c.Address, c.Reason), "review it with loadout plan"+a.Flag()+"; "+apply+" --force restores it")
		case c.Path != "" && c.Action == plan.Blocked:
			a.report.Add(audit.Unchecked, at, c.Reason, "fix that, then run audit again")
		case c.Action != plan.Blocked && !c.Unapplied:
			a.report.Add(audit.Pending, a.place(spec.ManifestFile), "it has changes that are not applied", "run "+apply)
		}
	}
}

func (a *auditor) placeKey(dir string, slot spec.Slot) string {
	if !spec.IsHostPath(slot.Path) {
		slot.Path = filepath.Join(dir, slot.Path)
	}
	slot.Path = a.realPath(slot.Path)
	return slot.String()
}

// findOwned notes the entries of this manifest and of every other on the machine.
func (a *auditor) findOwned() {
	for _, store := range state.All(a.Host, a.files) {
		// Damaged state is reported to whoever works on that manifest.
		if inventory, err := store.Inventory(a.files); err == nil {
			for _, record := range inventory.Records {
				if record.Slot.Form == spec.Entry {
					a.owned[a.placeKey(inventory.Dir, record.Slot)] = true
				}
			}
		}
	}
	for _, res := range a.resources {
		a.owned[a.placeKey(a.Dir, res.Slot)] = true
	}
	for _, imported := range a.imports {
		a.owned[a.placeKey(a.Dir, imported.Slot)] = true
	}
	for _, locked := range a.lock.pins {
		for _, written := range locked.Outputs {
			if written.Slot.Form == spec.Entry && !spec.IsHostPath(written.Slot.Path) {
				a.owned[a.placeKey(a.Dir, written.Slot)] = true
			}
		}
	}
}
