package web

import (
	"context"
	"net/http"
	"time"

	"github.com/loadout/loadout/reconcile/launch"
	"github.com/loadout/loadout/reconcile/signin"
	"github.com/loadout/loadout/reconcile/supervise"
)

func (b *board) reconnect(r *http.Request) (notice, error) {
	reached, err := supervise.Reconnect(r.Context(), b.target.Store(), address(r).Name(), nil)
	if err != nil {
		return notice{}, err
	} else if reached == 0 {
		return done("Nothing is running to reconnect. An app starts a server when it needs it.")
	}
	return done("Connections that are starting afresh: %d.", reached)
}

// probe starts the applied server once, to list its tools.
func (b *board) probe(r *http.Request) (notice, error) {
	applied, err := launch.Locate(b.target.Target, b.here)
	if err != nil {
		return notice{}, err
	}
	visit, err := applied.Visit(r.Context(), address(r).Name())
	if err != nil {
		return notice{}, err
	}
	defer visit.Close()
	tools, err := visit.AllTools(r.Context())
	if err != nil {
		return notice{}, err
	}
	b.with(func() { b.tools[address(r)] = tools })
	return done("%s answered. Tools: %d.", address(r), len(tools))
}

// login saves a pasted token, or starts OAuth and answers with the page to visit.
func (b *board) login(r *http.Request) (notice, error) {
	applied, err := launch.Locate(b.target.Target, b.here)
	if err != nil {
		return notice{}, err
	}
	name, page, ended := address(r).Name(), make(chan string, 1), make(chan error, 1)
	options := signin.Options{File: ticked(r, "file"), Visit: func(url string) {
		select {
		case page <- url:
		default:
		}
	}}
	if token := r.PostFormValue("value"); token != "" && !ticked(r, "oauth") {
		options.Token = func() (string, error) { return token, nil }
	}
	go func() {
		ctx, cancel := context.WithTimeout(b.life, 10*time.Minute)
		defer cancel()
		_, err := signin.Login(ctx, applied, name, options)
		ended <- err
	}()
	signedIn := notice{Text: "You are signed in to " + name + "."}
	select {
	case err := <-ended:
		return signedIn, err
	case url := <-page:
		go func() {
			if err := <-ended; err != nil {
				signedIn = notice{Text: sentence(err), Failed: true}
			}
			b.with(func() { b.notice, b.events = signedIn, b.events+1 })
		}()
		return notice{Text: "Finish signing in to " + name + " in a new tab.", Link: link{"Open the sign-in page", url}}, nil
	}
}
