package oauth

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/loadout/loadout/drivers/mcp"
	"github.com/loadout/loadout/drivers/mcp/oauth/oauthtest"
	"github.com/loadout/loadout/drivers/secret"
	"github.com/loadout/loadout/spec"
)

// TestMain doubles as one of several processes that share a sign-in. Each
// reads the stored token, waits for the end of its input, and then calls.
func TestMain(m *testing.M) {
	home := os.Getenv("SHARED_HOME")
	if home == "" {
		os.Exit(m.Run())
	}
	server := Server{URL: os.Getenv("SHARED_URL")}
	a := Authorizer(storeAt(home), nil, server).(*authorizer)
	a.grant, _ = load(a.holder, nil)
	fmt.Println("ready")
	_, _ = io.Copy(io.Discard, os.Stdin)
	if err := call(a, server); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func storeAt(home string) *secret.Store { return secret.Open(spec.Host{OS: runtime.GOOS, Home: home}) }

// call uses an Authorizer as a connection does.
func call(a mcp.Authorizer, server Server) error {
	ctx := context.Background()
	for range 2 {
		header, err := a.Header(ctx)
		if err != nil {
			return err
		}
		request, _ := http.NewRequest(http.MethodPost, server.URL, strings.NewReader(`{"id":1,"method":"ping"}`))
		request.Header.Set("Authorization", header)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		response.Body.Close()
		if response.StatusCode == http.StatusOK {
			return nil
		}
		if err := a.Refused(ctx, header, response); err != nil {
			return err
		}
	}
	return errors.New("refused twice")
}

type fixture struct {
	*oauthtest.Server
	t      *testing.T
	home   string
	store  *secret.Store
	server Server
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{Server: oauthtest.Start(), t: t, home: t.TempDir()}
	t.Cleanup(f.Close)
	f.store, f.server = storeAt(f.home), Server{URL: f.Endpoint()}
	return f
}

func (f *fixture) tryLogin() (*Grant, error) {
	return Login(f.t.Context(), f.store, f.server, func(page string) { check(f.t, oauthtest.Browse(page)) })
}

func (f *fixture) login() *Grant {
	f.t.Helper()
	g, err := f.tryLogin()
	check(f.t, err)
	f.save(g)
	return g
}

func (f *fixture) save(g *Grant) {
	_, err := f.store.SignIn(f.server.URL).Write(g.Encode(), true)
	check(f.t, err)
}

// expire ends a token, and lets its holder know or not.
func (f *fixture) expire(g *Grant, known bool) {
	f.With(func(s *oauthtest.State) { clear(s.Access) })
	if known {
		g.ExpiresAt = time.Now().Add(-time.Hour)
		g.RenewAt = g.ExpiresAt
		f.save(g)
	}
}

func (f *fixture) intercept(path string, answer http.HandlerFunc) {
	f.With(func(s *oauthtest.State) {
		s.Intercept = func(w http.ResponseWriter, r *http.Request) bool {
			if r.URL.Path == path {
				answer(w, r)
			}
			return r.URL.Path == path
		}
	})
}

func (f *fixture) call() error {
	return call(Authorizer(f.store, new(secret.Masker), f.server), f.server)
}

func (f *fixture) wantRefreshes(want int) {
	f.t.Helper()
	f.With(func(s *oauthtest.State) {
		if s.Refreshes != want {
			f.t.Errorf("%d refreshes, want %d", s.Refreshes, want)
		}
	})
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), oauthtest.Prefix) {
		t.Fatalf("got %v, want an error with %q and no token", err, text)
	}
}

func TestFiveProcessesRefreshOnce(t *testing.T) {
	for _, known := range []bool{true, false} {
		t.Run(fmt.Sprint("expiry known ", known), func(t *testing.T) {
			f := newFixture(t)
			f.expire(f.login(), known)
			self, err := os.Executable()
			check(t, err)
			gate, open, err := os.Pipe()
			check(t, err)
			defer gate.Close()
			var processes []*exec.Cmd
			for range 5 {
				cmd := exec.CommandContext(t.Context(), self)
				cmd.Env = append(os.Environ(), "SHARED_HOME="+f.home, "SHARED_URL="+f.server.URL, "GORACE=atexit_sleep_ms=0")
				cmd.Stdin, cmd.Stderr = gate, os.Stderr
				out, err := cmd.StdoutPipe()
				check(t, err)
				check(t, cmd.Start())
				_, err = bufio.NewReader(out).ReadString('\n')
				check(t, err)
				processes = append(processes, cmd)
			}
			check(t, open.Close())
			for _, cmd := range processes {
				check(t, cmd.Wait())
			}
			check(t, f.call())
			f.wantRefreshes(1)
		})
	}
}

func TestFailureToRefreshIsNoSignOut(t *testing.T) {
	for name, answer := range map[string]http.HandlerFunc{
		"dropped": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"503": func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, r.FormValue("refresh_token"), http.StatusServiceUnavailable)
		},
		"429": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			g := f.login()
			f.intercept("/token", answer)
			g.RenewAt = time.Now().Add(-time.Second)
			f.save(g)
			check(t, f.call()) // The old token is good until it expires.
			f.expire(g, true)
			err := f.call()
			wantError(t, err, "just now")
			if errors.Is(err, mcp.ErrSignIn) {
				t.Fatal("a passing failure asks for a sign-in")
			}
			f.intercept("", nil)
			check(t, f.call())
		})
	}
}

func TestRevokedTokenAsksForSignInAndIsNotTriedAgain(t *testing.T) {
	f := newFixture(t)
	f.login()
	check(t, Revoke(t.Context(), f.store, f.server))
	for range 2 {
		wantError(t, f.call(), mcp.ErrSignIn.Error())
	}
	f.wantRefreshes(1)
}

func TestTokenStaysWithItsURL(t *testing.T) {
	f := newFixture(t)
	f.login()
	for _, url := range []string{f.Endpoint() + "/other", f.Endpoint() + "?tenant=2", "https://other.invalid/mcp"} {
		if header, err := Authorizer(f.store, nil, Server{URL: url}).Header(t.Context()); header != "" || err != nil {
			t.Errorf("%s gets %.20q, %v", url, header, err)
		}
	}
}

func TestRefreshTokenDoesNotFollowRedirect(t *testing.T) {
	f, other := newFixture(t), newFixture(t)
	other.intercept("/token", func(http.ResponseWriter, *http.Request) { t.Error("the other origin got the request") })
	f.expire(f.login(), true)
	f.intercept("/token", http.RedirectHandler(other.URL+"/token", http.StatusTemporaryRedirect).ServeHTTP)
	wantError(t, f.call(), "credentials stay with one origin")
}

func TestHeldSignInRefreshesWithoutTheDisk(t *testing.T) {
	f := newFixture(t)
	wantError(t, f.call(), mcp.ErrSignIn.Error())
	g, err := f.tryLogin()
	check(t, err)
	f.store.Hold(f.store.SignIn(f.server.URL).Handover(g.Encode()))
	for range 2 {
		f.expire(g, false)
		check(t, f.call())
	}
	f.wantRefreshes(2)
	if files, _ := os.ReadDir(f.home); len(files) > 0 {
		t.Errorf("wrote %v", files)
	}
}

func TestTokensAreMasked(t *testing.T) {
	f := newFixture(t)
	first := f.login()
	f.expire(first, false)
	var masker secret.Masker
	check(t, call(Authorizer(f.store, &masker, f.server), f.server))
	second, err := load(f.store.SignIn(f.server.URL), nil)
	check(t, err)
	if text := masker.Mask(first.Encode() + second.Encode()); strings.Contains(text, oauthtest.Prefix) {
		t.Errorf("left %s", text)
	}
}
