package web

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/loadout/loadout/cmd/internal/view"
	"github.com/loadout/loadout/reconcile/declare"
	"github.com/loadout/loadout/reconcile/status"
	"github.com/loadout/loadout/spec"
)

func (b *board) editing(r *http.Request, edit declare.Editing, here, verb string) (notice, error) {
	edited, err := edit.Run(b.target, []string{string(address(r))}, declare.Place{Here: here})
	lines := append([]string{fmt.Sprintf("%s is %s.", address(r), verb)}, edited.Notes...)
	return notice{Text: strings.Join(lines, "\n")}, err
}

func (b *board) switchItem(r *http.Request) (notice, error) {
	if r.FormValue("on") != "true" {
		return b.editing(r, (*declare.Draft).Disable, "", "switched off")
	}
	if _, err := b.editing(r, (*declare.Draft).Enable, b.here, ""); err != nil {
		return notice{}, err
	}
	return b.editing(r, (*declare.Draft).Enable, "", "switched on")
}

func (b *board) remove(r *http.Request) (notice, error) {
	return b.editing(r, (*declare.Draft).Withdraw, "", "removed from the manifest")
}

func (b *board) scope(r *http.Request) (notice, error) {
	choice := r.PostFormValue("scope")
	if choice == offHere {
		return b.editing(r, (*declare.Draft).Disable, b.here, "off here")
	}
	err := b.drafting(func(draft *declare.Draft) error {
		if choice == asDeclared || draft.Manifest().Find(address(r)) == nil {
			return nil
		}
		return draft.Confine(address(r), map[string]string{onlyHere: b.here}[choice])
	})
	if err != nil {
		return notice{}, err
	}
	return b.editing(r, (*declare.Draft).Enable, b.here, "on as you chose")
}

func (b *board) drafting(edit func(*declare.Draft) error) error {
	draft, err := declare.Open(b.target)
	if err == nil {
		err = edit(draft)
	}
	if err != nil {
		return err
	}
	return draft.Commit()
}

func (b *board) item(r *http.Request) (*status.Condition, error) {
	report, err := status.Of(r.Context(), b.target)
	if err != nil {
		return nil, err
	}
	return report.Find(string(address(r)))
}

// revise edits a server's block.
func (b *board) revise(r *http.Request, change func(spec.Server) (spec.Server, error)) (notice, error) {
	s, err := b.item(r)
	if err != nil {
		return notice{}, err
	}
	if s.Item.Server == nil {
		return notice{}, fmt.Errorf("%s is not a server that is on; switch it on first", s.Address)
	}
	after, err := change(*s.Item.Server)
	if err == nil {
		err = b.drafting(func(draft *declare.Draft) error { return draft.Revise(s.Address, *s.Item.Server, after) })
	}
	return changed(s.Address), err
}

func (b *board) program(r *http.Request) (notice, error) {
	return b.revise(r, func(s spec.Server) (spec.Server, error) {
		return declare.WithProgram(s, strings.TrimSpace(r.PostFormValue("path"))), nil
	})
}

func (b *board) tool(r *http.Request) (notice, error) {
	return b.revise(r, func(s spec.Server) (spec.Server, error) {
		list, state, _ := strings.Cut(r.PostFormValue("list"), " ")
		return declare.WithTool(s, r.PostFormValue("tool"), list == "never", state == "on"), nil
	})
}

func (b *board) preload(r *http.Request) (notice, error) {
	err := b.drafting(func(draft *declare.Draft) error {
		return draft.Set(address(r), "preload", fmt.Sprint(ticked(r, "on")))
	})
	return changed(address(r)), err
}

// secret stores a token, and has the server take it from there in place of a variable.
func (b *board) secret(r *http.Request) (notice, error) {
	name, store := r.PostFormValue("name"), b.target.Secrets()
	// The value may have been set since the page was drawn, so the form names
	// the scope that the user agreed to replace.
	if owner := store.Owner(name); owner != "" && r.PostFormValue("replace") != string(owner) {
		return notice{}, fmt.Errorf("nothing was saved, since a new %s %s; tick the box to agree",
			name, view.Displaces(store.Scope(), owner))
	}
	if err := b.target.Register(r.Context()); err != nil {
		return notice{}, err
	}
	if _, err := store.Set(name, r.PostFormValue("value"), ticked(r, "file")); err != nil {
		return notice{}, err
	}
	if !ticked(r, "variable") {
		return b.reconnect(r)
	}
	return b.revise(r, func(s spec.Server) (spec.Server, error) { return declare.WithSecret(s, name), nil })
}
