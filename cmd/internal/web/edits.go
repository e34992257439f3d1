package web

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/loadout/loadout/drivers/secret"
	"github.com/loadout/loadout/reconcile"
	"github.com/loadout/loadout/reconcile/declare"
	"github.com/loadout/loadout/spec"
)

func (b *board) editing(r *http.Request, edit declare.Editing, here string, verb string) (notice, error) {
	edited, err := edit.Run(b.r, []string{string(address(r))}, declare.Place{Here: here})
	return notice{Text: strings.Join(append([]string{fmt.Sprintf("%s is %s.", address(r), verb)}, edited.Notes...), "\n")}, err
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
	draft, err := declare.Open(b.r)
	if err == nil {
		err = edit(draft)
	}
	if err != nil {
		return err
	}
	return draft.Commit()
}

func (b *board) item(r *http.Request) (*reconcile.ItemStatus, error) {
	status, err := b.r.Status(r.Context())
	if err != nil {
		return nil, err
	}
	return status.Find(string(address(r)))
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
	return notice{Text: string(s.Address) + " is changed in the manifest."}, err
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
		return draft.Set(address(r), "preload", fmt.Sprint(r.PostFormValue("on") != ""))
	})
	return notice{Text: string(address(r)) + " is changed in the manifest."}, err
}

// secret stores a token, and has the server take it from there in place of a variable.
func (b *board) secret(r *http.Request) (notice, error) {
	name := r.PostFormValue("name")
	if _, err := secret.Open(b.r.Host).Set(name, r.PostFormValue("value"), r.PostFormValue("file") != ""); err != nil {
		return notice{}, err
	}
	if r.PostFormValue("variable") == "" {
		return b.reconnect(r)
	}
	return b.revise(r, func(s spec.Server) (spec.Server, error) { return declare.WithSecret(s, name), nil })
}

type editData struct {
	*spec.Declaration
	Form *serverForm
}

// serverForm is the fields of one server's way in.
type serverForm struct {
	declare.Details
	Remote  bool
	Package string
}

func formOf(s spec.Server) *serverForm {
	return &serverForm{declare.DetailsOf(s), s.URL != "", s.Package.Source()}
}

func detailsOf(r *http.Request) declare.Details {
	return declare.Details{
		Command: r.PostFormValue("command"), Args: r.PostFormValue("args"), Env: r.PostFormValue("env"),
		URL: r.PostFormValue("url"), Headers: r.PostFormValue("headers"),
	}
}

func (b *board) editPage(r *http.Request) (string, any, error) {
	s, err := b.item(r)
	if err != nil {
		return "", nil, err
	}
	draft, err := declare.Open(b.r)
	if err != nil {
		return "", nil, err
	}
	data := editData{Declaration: draft.Manifest().Find(s.Address)}
	if data.Declaration == nil {
		return "", nil, fmt.Errorf("%s comes with %s, and is edited in that package's source", s.Address, s.Item.Outermost())
	}
	if s.Item.Server != nil {
		data.Form = formOf(*s.Item.Server)
	}
	return "edit", data, nil
}

func (b *board) edit(r *http.Request) (notice, error) {
	s, err := b.item(r)
	if err != nil {
		return notice{}, err
	}
	return notice{Text: string(s.Address) + " is changed in the manifest."}, b.drafting(func(draft *declare.Draft) (err error) {
		d := cmp.Or(draft.Manifest().Find(s.Address), &spec.Declaration{})
		if server := s.Item.Server; server != nil {
			after, err := detailsOf(r).Over(s.Address.Name(), *server)
			if err = cmp.Or(err, draft.Revise(s.Address, *server, after)); err != nil {
				return err
			}
		}
		for _, field := range [][2]string{
			{"notes", d.Notes}, {"mode", string(d.Server.Mode)}, {"content", d.Content},
			{"source", d.Source.Location}, {"path", d.Source.Path}, {"ref", d.Source.Ref}, {"version", d.Source.Version},
		} {
			typed, sent := r.PostForm["set-"+field[0]]
			if !sent || string(spec.PlainText([]byte(typed[0]))) == field[1] {
				continue
			}
			expression := ""
			if typed[0] != "" {
				expression = spec.Quote(string(spec.PlainText([]byte(typed[0]))))
			}
			err = cmp.Or(err, draft.Set(s.Address, field[0], expression))
		}
		return err
	})
}
