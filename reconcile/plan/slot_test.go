package plan_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/drivers/edit"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/spec"
)

// canary stands for a value of the user's, which no Change may hold.
const canary = "canary"

// content makes what a slot of some form holds, from one word.
func content(form spec.Form, word string) *app.Output {
	switch {
	case word == "":
		return nil
	case form == spec.Entry:
		return entry(`{"command": "x", "env": {"A": "` + word + `"}}`)
	case form == spec.Folder:
		return &app.Output{Slot: spec.Slot{Form: form}, Files: spec.Tree{{Path: "SKILL.md", Digest: spec.DigestOf([]byte(word))}}}
	}
	return &app.Output{Slot: spec.Slot{Form: form}, Value: "first\n" + word + "\nlast"}
}

func entry(text string) *app.Output {
	if text == "" {
		return nil
	}
	output := &app.Output{Claims: []string{"command", "args", "url"}}
	if err := json.Unmarshal([]byte(text), &output.Value); err != nil {
		panic(err)
	}
	return output
}

// resource has what was written in state or, as in a fresh clone, in the lock alone.
func resource(form spec.Form, want, found, wrote *app.Output, inLock bool) *plan.Resource {
	r := &plan.Resource{Slot: spec.Slot{Form: form, Path: "file", Key: []string{"db"}}, Address: "server.db", Want: wrote}
	if wrote != nil && inLock {
		r.Locked = []spec.Digest{r.Record(plan.Create).Digest}
	} else if wrote != nil {
		r.Records = []plan.Record{r.Record(plan.Create)}
	}
	if r.Want = want; found != nil {
		r.Found = plan.Found{Exists: true, Value: found.Value, Files: found.Files}
	}
	return r
}

func diff(t *testing.T, r *plan.Resource, force bool, want plan.Action) plan.Change {
	t.Helper()
	c := plan.Diff(r, plan.Options{Force: force, Modes: true})
	shown, err := json.Marshal(c)
	if err != nil || c.Action != want || strings.Contains(string(shown), canary) {
		t.Errorf("with force %v, want %q and no value of the user's; got %s, %v", force, want, shown, err)
	}
	return c
}

func TestDiffTable(t *testing.T) {
	rows := []struct {
		want, found, wrote string
		action, forced     plan.Action
	}{
		{"new", "", "", plan.Create, plan.Create},
		{"new", "", "old", plan.Create, plan.Create},
		{"new", "new", "", plan.Adopt, plan.Adopt},
		{"new", "new", "new", plan.None, plan.None},
		{"new", "new", "old", plan.None, plan.None},
		{"new", "old", "old", plan.Update, plan.Update},
		{"", "old", "old", plan.Remove, plan.Remove},
		{"", "", "old", plan.None, plan.None},
		{"old", canary, "old", plan.Conflict, plan.Update},
		{"new", canary, "old", plan.Conflict, plan.Update},
		{"", canary, "old", plan.Conflict, plan.Remove},
		{"new", canary, "", plan.Conflict, plan.Update},
	}
	for name, form := range map[string]spec.Form{
		"entry": spec.Entry, "region": spec.Region, "file": spec.WholeFile, "folder": spec.Folder,
	} {
		for _, row := range rows {
			for _, inLock := range []bool{false, true} {
				title := fmt.Sprintf("%s want=%s found=%s wrote=%s lock=%v", name, row.want, row.found, row.wrote, inLock)
				t.Run(title, func(t *testing.T) {
					r := resource(form, content(form, row.want), content(form, row.found), content(form, row.wrote), inLock)
					c, forced := diff(t, r, false, row.action), diff(t, r, true, row.forced)
					if row.action == plan.Conflict &&
						(!forced.Backup || !strings.Contains(c.Reason, "--force") || c.Drift != (row.wrote != "")) {
						t.Errorf("got %+v, and with force %+v", c, forced)
					}
					r.Found = plan.Found{Failure: "unreadable"}
					diff(t, r, true, plan.Blocked)
				})
			}
		}
	}
}

func TestKeysOfTheUsersInsideAnEntry(t *testing.T) {
	const wrote = `{"command": "x", "env": {"A": "1"}}`
	const added = `{"command": "x", "env": {"A": "1", "B": "canary"}, "note": "canary"}`
	for _, c := range []struct {
		name, want, found string
		action            plan.Action
		// after is the entry once the change is made, by force where it is a conflict.
		after  string
		backup bool
	}{
		{"are no drift", wrote, added, plan.None, added, false},
		{"outlive an update", `{"command": "y", "env": {"A": "1"}}`, added, plan.Update,
			strings.Replace(added, `"x"`, `"y"`, 1), false},
		{"outlive our last variable", `{"command": "x"}`, added, plan.Update, strings.Replace(added, `"A": "1", `, "", 1), false},
		{"are backed up on removal", "", added, plan.Remove, "", true},
		{"are backed up on a change of transport", `{"url": "u"}`, added, plan.Update, `{"url": "u"}`, true},
		{
			"conflict with a key that is now wanted", `{"command": "x", "env": {"A": "1", "B": "2"}}`, added,
			plan.Conflict, strings.Replace(added, canary, "2", 1), true,
		},
		{"conflict where they decide what runs", wrote,
			`{"command": "x", "args": ["canary"], "env": {"A": "1"}}`, plan.Conflict, wrote, true},
		{"conflict where an object became text", wrote, `{"command": "x", "env": "canary"}`, plan.Conflict, wrote, true},
		{"conflict where the entry is no object", wrote, `"canary"`, plan.Conflict, wrote, true},
		{"conflict where the entry is null", wrote, `null`, plan.Conflict, wrote, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := resource(spec.Entry, entry(c.want), entry(c.found), entry(wrote), false)
			change := diff(t, r, false, c.action)
			if c.action == plan.Conflict {
				change = diff(t, r, true, plan.Update)
			}
			if change.Backup != c.backup {
				t.Errorf("backup is %v", change.Backup)
			}
			document, err := edit.Parse(edit.JSON, []byte(`{"other": 1, "db": `+c.found+`}`))
			if err != nil {
				t.Fatal(err)
			}
			data, _, err := document.Apply(change.Edits, nil)
			if err != nil {
				t.Fatal(err)
			}
			want := `{"other": 1}`
			if c.after != "" {
				want = `{"other": 1, "db": ` + c.after + `}`
			}
			if !cmp.Equal(entry(want), entry(string(data))) {
				t.Errorf("got %s, want %s", data, want)
			}
		})
	}
}

func TestUpdateShowsEachField(t *testing.T) {
	old := content(spec.Entry, "old")
	got := diff(t, resource(spec.Entry, content(spec.Entry, "new"), old, old, false), false, plan.Update).Fields
	if d := cmp.Diff([]plan.FieldChange{{Name: "env.A", Action: plan.Update, Before: `"old"`, After: `"new"`}}, got); d != "" {
		t.Error(d)
	}
}

func TestAdoptedContentIsBackedUpBeforeItGoes(t *testing.T) {
	old := content(spec.Folder, "old")
	r := resource(spec.Folder, old, old, nil, false)
	for _, action := range []plan.Action{plan.Adopt, plan.None} {
		r.Records = []plan.Record{r.Record(diff(t, r, false, action).Action)}
	}
	if r.Want = nil; !diff(t, r, false, plan.Remove).Backup {
		t.Error("no backup")
	}
}
