package app

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/loadout/loadout/spec"
)

func TestAnElementIsFoundByItsIdentity(t *testing.T) {
	edited := map[string]any{"serverName": "db", "note": "added by hand"}
	list := NewList([]any{"Golang.Go", map[string]any{"serverName": "other"}, edited})
	for _, c := range []struct {
		path, identity string
		want           any
	}{
		{".claude/settings.json", `{"serverName":"db"}`, edited},
		{".claude/settings.json", `{"serverName":"gone"}`, nil},
		{".claude/settings.json", "golang.go", nil},
		{editorExtensions, "golang.go", "Golang.Go"},
	} {
		got, found := list.Find(spec.Slot{Form: spec.Member, Path: c.path, Member: c.identity})
		if !cmp.Equal(got, c.want) || found != (c.want != nil) {
			t.Errorf("%s in %s gave %v", c.identity, c.path, got)
		}
	}
}
