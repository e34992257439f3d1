package reconcile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/loadout/loadout/catalog"
	"github.com/loadout/loadout/drivers/edit"
	"github.com/loadout/loadout/drivers/secret/detect"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

// maxDiffText is the largest file whose lines a plan compares, in bytes.
const maxDiffText = 256 << 10

// diff fills the plan with a change for every slot and definition that needs one.
func (u *run) diff() {
	options := plan.Options{Force: u.Force, Command: u.command(), Modes: u.Host.OS != "windows"}
	each(u.resources, func(res *resource) {
		if applied := u.applied[res.Address]; applied != nil && len(res.Records) > 0 {
			res.Written = applied.Files
		}
		switch {
		case res.stays:
			res.change = plan.Change{Address: res.Address}
		case res.original != nil:
			res.change = plan.GiveBack(&res.Resource, res.original, options)
		default:
			res.change = plan.Diff(&res.Resource, options)
		}
	})
	share := u.diffShare()
	each(u.resources, func(res *resource) {
		if res.Slot.Form == spec.Folder && res.Want != nil {
			res.readContent(share)
		}
		if res.change.Action == plan.Conflict && res.unmerged() {
			res.change.Reason = "git has left merge markers in it; keep either side, then run apply again"
		}
	})
	for _, res := range u.resources {
		res.change.Exclusion = isExclusion(res.Slot)
		if res.change.Action == plan.Remove && res.change.Reason == "" && !res.Slot.Shared() {
			res.change.Reason, res.change.Disable = u.removalReason(res.Address, u.items[res.Address])
		}
		u.heedRoutes(res)
		u.add(res.change)
		u.reportAdded(res)
	}
	for name, applied := range u.definitions.Servers {
		if address := spec.KindServer.Address(name); u.items[address] == nil && !u.next.staying[address] {
			u.add(plan.DiffDefinition(address, applied, nil, nil))
		}
	}
	waiting := map[spec.Address]bool{}
	for _, imported := range u.next.waiting {
		waiting[imported.Address] = true
	}
	for address, item := range u.items {
		if item.Failure != "" {
			u.add(plan.Change{Address: address, Action: plan.Blocked, Apps: item.Apps, Reason: item.Failure})
		} else if address.Kind() == spec.KindServer {
			c := plan.DiffDefinition(address, u.definitions.Servers[address.Name()], item.Server, u.lockedDefinitions(address))
			if waiting[address] && c.Reason == "" {
				c.Reason = "its imported entries stay as they are for now; see the warning"
			}
			u.add(c)
		}
	}
	u.diffScopes()
	if u.Destroy {
		u.warnOfLosses()
	}
	slices.SortStableFunc(u.plan.Changes, func(a, b plan.Change) int { return cmp.Compare(a.Address, b.Address) })
	u.plan.Undeclared = slices.Compact(u.plan.Undeclared)
	slices.Sort(u.plan.Unsigned)
	u.plan.Unsigned = slices.Compact(u.plan.Unsigned)
}

// reportAdded names the keys in an entry that change what runs or is sent, and that the manifest lacks.
func (u *run) reportAdded(res *resource) {
	if added := res.change.Added; added.Keys != nil && !res.change.Action.Stops() {
		what, next := describeAdded(res)
		u.warn("%s; %s", what, next)
		if added.Declarable && !res.Personal {
			u.plan.Undeclared = append(u.plan.Undeclared, res.Address)
		}
	}
}

func describeAdded(res *resource) (what, next string) {
	what = fmt.Sprintf("%s: its entry in %s also has %s, which can change what runs or is sent",
		res.Address, res.Slot.Path, strings.Join(res.change.Added.Keys, ", "))
	if res.change.Added.Declarable {
		return what, "declare that in the manifest, or delete it"
	}
	return what, "delete that unless you want it"
}

// diffScopes adds the changes of scope that only the relay carries out.
func (u *run) diffScopes() {
	before, after := u.describeScopes(u.definitions.Scopes), u.describeScopes(u.rendered.relaying)
	changed := map[spec.Address]bool{}
	for _, c := range u.plan.Changes {
		changed[c.Address] = true
	}
	for _, address := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
		if before[address] != after[address] && !changed[address] && !u.next.staying[address] {
			changed[address] = true
			u.add(plan.Change{Address: address, Action: plan.Update, Definition: true, Fields: []plan.FieldChange{
				{Name: "scope", Action: plan.Update, Before: cmp.Or(before[address], "on"), After: cmp.Or(after[address], "on")},
			}})
		}
	}
}

func (u *run) describeScopes(scopes state.Scopes) map[spec.Address]string {
	words := map[spec.Address][]string{}
	for name, dirs := range scopes.Only {
		address := spec.KindServer.Address(name)
		if len(dirs) == 0 {
			words[address] = []string{"off"}
		}
		for _, dir := range dirs {
			words[address] = append(words[address], "only in "+u.Host.Short(dir))
		}
	}
	for name, apps := range scopes.Apps {
		address := spec.KindServer.Address(name)
		words[address] = append(words[address], "only for "+strings.Join(apps, " and "))
	}
	for _, o := range scopes.Off {
		if o.Target.Kind() == spec.KindServer {
			words[o.Target] = append(words[o.Target], "off in "+u.Host.Short(o.Dir))
		}
	}
	described := make(map[spec.Address]string, len(words))
	for address, list := range words {
		described[address] = strings.Join(slices.Compact(slices.Sorted(slices.Values(list))), ", ")
	}
	return described
}

func (u *run) lockedDefinitions(address spec.Address) []spec.Digest {
	var digests []spec.Digest
	for _, written := range u.lock.pins[address].Outputs {
		if written.Slot.Form == spec.Definition {
			digests = append(digests, written.Digest)
		}
	}
	return digests
}

// readContent makes sure that a folder's content can be had before the plan
// promises it, and shows how its text differs, in at most room bytes.
func (res *resource) readContent(room int) {
	c := &res.change
	if c.Action == plan.Create || c.Action == plan.Update {
		if err := res.Want.Files[0].Use(func([]byte) error { return nil }); err != nil {
			*c = plan.Change{Address: c.Address, Action: plan.Blocked, Path: c.Path, Apps: c.Apps, Reason: err.Error()}
		}
	}
	for _, file := range c.Files {
		if file.Action != plan.Update || file.Mode {
			continue
		}
		found, ok := smallText(res.Found.Files, file.Path)
		want, wantOK := smallText(res.Want.Files, file.Path)
		switch {
		case !ok || !wantOK:
		case c.Action == plan.Update && c.Reason == res.Want.Reason:
			c.Diff += plan.TextDiff(file.Path, found, want)
		default:
			c.Diff += plan.MaskedDiff(file.Path, want, found)
		}
		if len(c.Diff) > room {
			c.Diff = c.Diff[:strings.LastIndexByte(c.Diff[:room], '\n')+1] + plan.TooLong
			return
		}
	}
}

// unmerged reports whether what looks like a hand edit is a conflict of git's.
func (res *resource) unmerged() bool {
	text, _ := res.Found.Value.(string)
	return edit.Unmerged([]byte(text)) || slices.ContainsFunc(res.change.Files, func(file plan.FileChange) bool {
		text, _ := smallText(res.Found.Files, file.Path)
		return edit.Unmerged([]byte(text))
	})
}

func smallText(tree spec.Tree, path string) (string, bool) {
	file, ok := tree.Find(path)
	if !ok {
		return "", false
	}
	text, small := "", false
	// A file that cannot be read has no diff.
	_ = file.Use(func(data []byte) error {
		if small = len(data) <= maxDiffText && spec.IsText(data); small {
			text = string(data)
		}
		return nil
	})
	return text, small
}

// add puts a change in the plan, with what a reader needs to know of its item.
func (u *run) add(c plan.Change) {
	if c.Action == plan.None {
		return
	}
	item, applied := u.items[c.Address], u.applied[c.Address]
	if c.Apps == nil {
		c.Apps = []string{}
	}
	// A team's off list can need personal switches, which no commit can hold.
	fresh := !u.User && !u.hasLocal() && u.inventory.Format+u.definitions.Format == 0
	c.Unapplied = c.Unapplied || fresh && (c.Personal && c.Action == plan.Create || c.Definition && c.Action == plan.Update)
	switch {
	case c.Action == plan.Remove && c.Reason == "":
		c.Reason, c.Disable = u.removalReason(c.Address, item)
	case c.Address == spec.GatewayAddress(u.arguments()) && c.Action == plan.Create:
		c.Command = "loadout serve" + u.Flag()
	case c.Action == plan.Remove || c.Action.Stops() || item == nil || c.Switch || !item.Enabled:
	default:
		c.Source = item.Origin()
		for _, runs := range item.Runs {
			c.Runs = append(c.Runs, detect.Mask(runs))
		}
		if item.Server != nil {
			c.Command = detect.MaskServer(*item.Server).Summary()
		}
		if item.Server != nil && c.Definition {
			u.warnOfArguments(item)
		}
		if first := applied == nil || !applied.Enabled || applied.Source.Location != item.Source.Location; first && u.Rollback == 0 && item.SignedBy == "" && !catalog.Vouches(item) {
			u.plan.Unsigned = append(u.plan.Unsigned, cmp.Or(item.Source.Location, string(item.Address)))
		}
	}
	u.plan.Changes = append(u.plan.Changes, c)
}

func (u *run) removalReason(address spec.Address, item *spec.Item) (reason string, disable bool) {
	switch {
	case u.Rollback != 0:
		return fmt.Sprint("generation ", u.Rollback, " did not have it there"), false
	case u.Destroy:
		return "destroy was run", false
	case item == nil && address == spec.GatewayAddress(u.arguments()):
		return "no server there goes through the gateway", false
	case item == nil:
		return "no longer declared", false
	case !item.Enabled:
		return "disabled", true
	}
	return "it is no longer needed there", false
}
