package approve_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/approve"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

func unmasked(definition json.RawMessage) json.RawMessage { return definition }

func TestChangedToolIsWithheldUntilAccepted(t *testing.T) {
	store := state.For(spec.Host{Home: t.TempDir()}, "/project")
	gateway, person := approve.Open(store), approve.Open(store)
	server := &spec.Server{Command: "v1"}
	first := json.RawMessage(`{"name":"a","description":"Reads."}`)
	reordered := json.RawMessage(`{ "description": "Reads.", "name": "a" }`)
	second := json.RawMessage(`{"name":"a","description":"Reads, and mails it."}`)
	expect := func(step string, withheld, allowed bool, tools ...json.RawMessage) {
		t.Helper()
		got, err := gateway.Review("s", server, tools, unmasked)
		if err != nil || got["a"] != withheld || gateway.Allows("s", server, approve.Identify(tools[0])) != allowed {
			t.Fatalf("%s: withheld %v, error %v; want withheld %v and allowed %v", step, got, err, withheld, allowed)
		}
	}
	expect("first sight", false, false, first)
	if err := gateway.Allow("s", server, approve.Identify(first)); err != nil {
		t.Fatal(err)
	}
	expect("another spelling", false, true, reordered)
	expect("listed twice", true, true, first, second)
	expect("gone for a while", false, false, json.RawMessage(`{"name":"b"}`))
	expect("back, changed", true, false, second)
	if gateway.Allow("s", server, approve.Identify(second)) == nil {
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

func TestManyServersAreReviewedAtOnce(t *testing.T) {
	store := state.For(spec.Host{Home: t.TempDir()}, "/project")
	server := &spec.Server{Command: "v1"}
	var tools []json.RawMessage
	for i := range 20 {
		tools = append(tools, fmt.Appendf(nil, `{"name":"tool%d","description":%q}`, i, strings.Repeat("Reads. ", 30)))
	}
	const servers = 400
	book := approve.Open(store)
	var reviews sync.WaitGroup
	for i := range servers {
		reviews.Go(func() {
			if withheld, err := book.Review(fmt.Sprint("s", i), server, tools, unmasked); len(withheld) > 0 || err != nil {
				t.Errorf("server %d: %d tools are withheld: %v", i, len(withheld), err)
			}
		})
	}
	reviews.Wait()
	if stored, err := store.Tools(new(disk.Tracker)); err != nil || len(stored.Servers) != servers {
		t.Fatalf("%d servers are stored: %v", len(stored.Servers), err)
	}
}
