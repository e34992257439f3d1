package reconcile

import (
	"encoding/json"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/secret/detect"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

// A rollback past a takeover gives back what a slot held before. That content is
// only in a backup, since it may hold a secret. Where it cannot be had, or it
// does hold one, the apps keep what they have now.

// takenOver lists the slots in which the apply replaces content that was there before loadout.
func (t *transaction) takenOver() (list []state.Takeover) {
	needs := map[string][]state.Need{}
	for _, imported := range t.next.taken {
		needs[imported.Slot.String()] = imported.Needs
	}
	for _, res := range t.next.writes {
		takeover := state.Takeover{
			Record: plan.Record{Slot: res.Slot, Address: res.Address, Apps: res.Apps, Holder: res.Holder},
			Backup: t.backup.Name(),
		}
		if res.original != nil {
			list = append(list, state.Takeover{Record: takeover.Record, Undone: true})
			continue
		}
		if i := slices.IndexFunc(res.Records, func(record plan.Record) bool { return record.Adopted }); i >= 0 {
			takeover.Import = &state.Import{Record: res.Records[i], Needs: needs[res.Slot.String()]}
		}
		takeover.Denied = map[string]fs.FileMode{"": res.deniedNow}
		for _, file := range res.Found.Files {
			takeover.Denied[file.Path] = file.Denied
		}
		forced := len(res.Records)+len(res.Locked) == 0
		if res.Found.Exists && (forced || takeover.Import != nil) {
			list = append(list, takeover)
		}
	}
	return list
}

// recallTakeovers lists those since the generation that is gone back to and that still stand, oldest first.
func (u *run) recallTakeovers() error {
	for _, number := range u.Store().Generations() {
		if number > u.Rollback {
			takeovers, err := u.Store().Takeovers(number)
			if err != nil {
				return err
			}
			for _, takeover := range takeovers {
				if takeover.Undone {
					slot := takeover.Slot.String()
					u.undone = slices.DeleteFunc(u.undone, func(t state.Takeover) bool { return t.Slot.String() == slot })
				} else {
					u.undone = append(u.undone, takeover)
				}
			}
		}
	}
	return nil
}

// giveBack decides, for each slot that was taken over and that the generation does
// not want, whether it gets its old content or stays as it is. find gives a slot's resource.
func (u *run) giveBack(find func(plan.Record) *resource) {
	// stays names the apps in which an item cannot go back, and returned those in which it can.
	stays, returned := map[spec.Address][]string{}, map[spec.Address][]string{}
	seen, backups := map[*resource]bool{}, map[string]*sharedFile{}
	for _, takeover := range u.undone {
		res := find(takeover.Record)
		if res.Want != nil || seen[res] {
			continue
		}
		seen[res] = true
		original, problem := u.original(takeover, backups)
		if problem != "" {
			stays[res.Address] = append(stays[res.Address], takeover.Apps...)
			u.warn("%s stays as it is in %s, since what was there before %s", res.Address, takeover.Slot.Path, problem)
			continue
		}
		res.original, res.imported, res.deniedBefore = original, takeover.Import, takeover.Denied[""]
		returned[res.Address] = append(returned[res.Address], takeover.Apps...)
	}
	// A gateway's entry stays for the servers that stay behind it.
	for address, apps := range stays {
		if gateway := spec.GatewayAddress(u.arguments()); throughGateway(u.applied[address]) {
			stays[gateway] = append(stays[gateway], apps...)
		}
	}
	for _, res := range u.resources {
		reaches := func(apps []string) bool {
			return slices.ContainsFunc(res.Apps, func(name string) bool { return slices.Contains(apps, name) })
		}
		if res.Want != nil || res.original != nil || len(res.Records) == 0 {
			continue
		}
		if reaches(stays[res.Address]) || res.Earlier() && !reaches(returned[res.Address]) {
			res.stays, u.next.staying[res.Address] = true, true
		}
	}
	for address := range stays {
		u.next.staying[address] = u.applied[address] != nil
	}
}

// original reads what a slot held from a backup, or says what is wrong with it.
func (u *run) original(takeover state.Takeover, backups map[string]*sharedFile) (_ *app.Output, problem string) {
	const (
		gone   = "is no longer in a backup"
		secret = "holds a token"
	)
	slot := takeover.Slot
	original := &app.Output{Slot: slot, Address: takeover.Address, Apps: takeover.Apps, Format: takeover.Format}
	path := u.Store().BackupNamed(takeover.Backup).Path(slot.Path)
	switch slot.Form {
	case spec.Member:
		// A member is nothing but its name, which for an object is its JSON.
		var object map[string]any
		if original.Value = slot.Member; json.Unmarshal([]byte(slot.Member), &object) == nil {
			original.Value = object
		}
	case spec.Folder:
		saved := &resource{path: path}
		wasLink := func(file spec.File) bool { return strings.HasSuffix(file.Path, linkSuffix) }
		if err := u.observeFolder(saved); err != nil || slices.ContainsFunc(saved.Found.Files, wasLink) {
			return nil, gone
		}
		original.Files = saved.Found.Files
		for i, file := range original.Files {
			original.Files[i].Denied = takeover.Denied[file.Path]
		}
	case spec.WholeFile:
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, gone
		}
		original.Value = string(data)
	default:
		if backups[path] == nil {
			backups[path] = readShared(new(disk.Tracker), path, path, takeover.Format)
		}
		found := backups[path].find(slot)
		if !found.Exists {
			return nil, gone
		}
		original.Value = found.Value
	}
	if holdsToken(original, takeover.Import) {
		return nil, secret
	}
	return original, ""
}

func holdsToken(original *app.Output, imported *state.Import) bool {
	if imported != nil && slices.ContainsFunc(imported.Needs, func(need state.Need) bool { return need.Check != "" }) {
		return true
	}
	text, _ := json.Marshal(original.Value) // Plain values always encode.
	return detect.Tokens(text) != nil || slices.ContainsFunc(original.Files, func(file spec.File) bool {
		data, _ := file.Read()
		return detect.Tokens(data) != nil
	})
}
