package registry

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/loadout/loadout/catalog/registry/registrytest"
	"github.com/loadout/loadout/spec"
)

const token = "canary-83be"

var history = spec.Package{Registry: spec.NPM, Name: "history"}

func hostFor(t *testing.T, server *registrytest.Server) spec.Host {
	return spec.Host{Home: t.TempDir(), Env: server.Env()}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// answering gives a host whose registries always answer with body.
func answering(t *testing.T, body string) spec.Host {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	env := []string{"npm_config_registry=" + server.URL, "UV_INDEX_URL=" + server.URL, "UV_NO_CONFIG=1"}
	return spec.Host{Home: t.TempDir(), Env: env}
}

// wantVersion takes "" for no match.
func wantVersion(t *testing.T, c *Client, p spec.Package, wanted, want string) {
	t.Helper()
	p.Version = wanted
	got, err := c.Resolve(t.Context(), p)
	if got.Version != want || want == "" && !strings.Contains(fmt.Sprint(err), "no release matches") {
		t.Errorf("%s %q = %q, %v; want %q", p.Source(), wanted, got.Version, err, want)
	}
}

func TestOneRequestForAPackage(t *testing.T) {
	server := publishHistory(t)
	var done atomic.Int32
	c := &Client{Host: hostFor(t, server), Progress: func(string) func() { return func() { done.Add(1) } }}
	var callers sync.WaitGroup
	for _, pick := range npmPicks {
		callers.Go(func() { wantVersion(t, c, history, pick.wanted, pick.want) })
	}
	callers.Wait()
	if len(server.Requests()) != 1 || done.Load() != 1 {
		t.Errorf("requests = %q, of which Progress saw %d", server.Requests(), done.Load())
	}
}

func TestOfflineUsesTheLastAnswer(t *testing.T) {
	server := publishHistory(t)
	host := hostFor(t, server)
	if _, err := (&Client{Host: host, Offline: true}).Resolve(t.Context(), history); !errors.Is(err, ErrNotCached) {
		t.Errorf("with an empty cache: %v", err)
	}
	wantVersion(t, &Client{Host: host}, history, "", "2.0.0")
	wantVersion(t, &Client{Host: host}, history, "", "2.0.0") // This answer is a 304.
	server.PublishNPM(registrytest.Package{Name: "history", Version: "4.0.0"})
	wantVersion(t, &Client{Host: host, Offline: true}, history, "", "2.0.0")
	if len(server.Requests()) != 2 {
		t.Errorf("requests = %q", server.Requests())
	}
	wantVersion(t, &Client{Host: host}, history, "", "4.0.0")
}

func TestPrivateRegistries(t *testing.T) {
	private := registrytest.Serve(t)
	private.PublishNPM(registrytest.Package{Name: "@team/a", Version: "1.0.0"})
	private.PublishPyPI(registrytest.Package{Name: "a", Version: "1.0"})
	private.RequireToken(token)
	for _, given := range []string{token, "wrong-" + token} {
		host := hostFor(t, registrytest.Serve(t))
		host.Env = append(host.Env, "TOKEN="+given,
			"UV_DEFAULT_INDEX=team="+strings.Replace(private.URL, "//", "//me:"+given+"@", 1)+"/simple/")
		write(t, filepath.Join(host.Home, ".npmrc"),
			"@team:registry="+private.URL+"\n"+strings.TrimPrefix(private.URL, "http:")+"/:_authToken=${TOKEN}")
		for _, p := range []spec.Package{{Registry: spec.NPM, Name: "@team/a"}, {Registry: spec.PyPI, Name: "a"}} {
			_, err := (&Client{Host: host}).Resolve(t.Context(), p)
			refused := strings.Contains(fmt.Sprint(err), "refused access (401)")
			if refused != (given != token) || (err != nil) != refused || strings.Contains(fmt.Sprint(err), token) {
				t.Errorf("%s with %s: %v", p.Source(), given, err)
			}
		}
	}
}

func TestFailuresNameTheCause(t *testing.T) {
	invalid := []string{"npm_config_registry=r.test", "UV_INDEX_URL=http://", "UV_NO_CONFIG=1"}
	for want, host := range map[string]spec.Host{
		"there is no such package":               hostFor(t, registrytest.Serve(t)),
		"did not answer with a list of versions": answering(t, "<html>Sign in</html>"),
		"has no release that can be installed":   answering(t, `{"name": "a", "time": {"unpublished": {}}, "files": []}`),
		"is not a valid http or https URL":       {Env: invalid},
	} {
		for _, registry := range []spec.Registry{spec.NPM, spec.PyPI} {
			_, err := (&Client{Host: host}).Resolve(t.Context(), spec.Package{Registry: registry, Name: "a"})
			if !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%s: %v, want %q", registry, err, want)
			}
		}
	}
}
