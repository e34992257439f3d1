package view

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/loadout/loadout/reconcile/status"
	"github.com/loadout/loadout/spec"
)

func TestDetailsGiveFailuresAsText(t *testing.T) {
	team := &spec.Item{Address: "skill.a", Failure: errors.New("the team's fault")}
	item := &spec.Item{Address: "skill.a", Personal: true, Team: team, Failure: errors.New("the personal fault")}
	data, err := json.Marshal(Details(&status.Condition{Item: item}))
	if err != nil {
		t.Fatal(err)
	}
	type shown struct {
		Address, Failure string
		Team             *shown
	}
	var got struct{ Item shown }
	if err := json.Unmarshal(data, &got); err != nil {
		t.Fatal(err)
	}
	if got.Item.Address != "skill.a" || got.Item.Failure != "the personal fault" ||
		got.Item.Team == nil || got.Item.Team.Failure != "the team's fault" {
		t.Errorf("got %s", data)
	}
}
