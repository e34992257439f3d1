package approve_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/loadout/loadout/reconcile/approve"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

func TestChangedToolIsWithheldUntilAccepted(t *testing.T) {
	store := state.For(spec.Host{Home: t.TempDir()}, "/project")
	gateway, person := approve.Open(store), approve.Open(store)
	server := &spec.Server{Command: "v1"}
	first, reordered := json.RawMessage(`{"name":"a","description":"Reads."}`), json.RawMessage(`{ "description": "Reads.", "name": "a" }`)
	second := json.RawMessage(`{"name":"a","description":"Reads, and mails it."}`)
	expect := func(step string, withheld, allowed bool, tools ...json.RawMessage) {
		t.Helper()
		got, err := gateway.Review("s", server, tools, strings.Clone)
		if err != nil || got["a"] != withheld || gateway.Allows("s", server, tools[0]) != allowed {
			t.Fatalf("%s: withheld %v, error %v; want withheld %v and allowed %v", step, got, err, withheld, allowed)
		}
	}
	expect("first sight", false, false, first)
	if err := gateway.Allow("s", server, first); err != nil {
		t.Fatal(err)
	}
	expect("another spelling", false, true, reordered)
	expect("listed twice", true, true, first, second)
	expect("gone for a while", false, false, json.RawMessage(`{"name":"b"}`))
	expect("back, changed", true, false, second)
	if gateway.Allow("s", server, second) == nil {
		t.Error("a withheld definition could be allowed")
	}

	changes, err := person.Changes(map[string]*spec.Server{"s": server})
	if err != nil || len(changes) != 1 || !strings.Contains(changes[0].Diff, `+  "description": "Reads, and mails it."`) {
		t.Fatalf("got %v, %v", changes, err)
	}
	expect("changed again", true, false, json.RawMessage(`{"name":"a"}`))
	if person.Accept(changes) == nil {
		t.Error("a definition that was not shown was accepted")
	}
	expect("as shown", true, false, second)
	if err := person.Accept(changes); err != nil {
		t.Fatal(err)
	}
	expect("accepted", false, false, second)

	server = &spec.Server{Command: "v2"}
	expect("a new pin", false, false, first)
}
