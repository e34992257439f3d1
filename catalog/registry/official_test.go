package registry

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loadout/loadout/spec"
)

// handled answers requests in memory, so that a test's clock can be a fake one.
type handled http.HandlerFunc

func (h handled) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	h(recorder, r)
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	return recorder.Result(), nil
}

func finderOf(t *testing.T, h handled) *Finder {
	f := NewFinder(spec.Host{Home: t.TempDir()}, false, nil)
	f.http.Transport = h
	return f
}

func row(name, version string, status Status) string {
	return fmt.Sprintf(`{"server": {"name": %q, "version": %q, "remotes": [{"type": "sse",
		"url": "https://example.com/sse"}]},
		"_meta": {"io.modelcontextprotocol.registry/official": {"status": %q}}}`, name, version, status)
}

const inMemory = "http://registry.invalid"

func TestSearchFollowsPagesThroughRefusals(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		refusals, start := []int{http.StatusTooManyRequests, http.StatusBadGateway}, time.Now()
		f := finderOf(t, func(w http.ResponseWriter, r *http.Request) {
			switch query := r.URL.Query(); {
			case len(refusals) > 0:
				w.Header().Set("Retry-After", "3")
				w.WriteHeader(refusals[0])
				refusals = refusals[1:]
			case query.Get("search") != "a&b" || query.Get("version") != "latest":
				w.WriteHeader(http.StatusBadRequest)
			case query.Get("cursor") == "x/y:1+2":
				fmt.Fprintf(w, `{"servers": [%s, %s]}`, row("a.b/two", "1", "active"), row("a.b/$(odd)", "1", "active"))
			default:
				fmt.Fprintf(w, `{"servers": [%s, %s], "metadata": {"nextCursor": "x/y:1+2"}}`,
					row("a.b/one", "1", "active"), row("a.b/gone", "1", Deleted))
			}
		})
		entries, more, err := f.Search(t.Context(), inMemory, "a&b")
		if err != nil || more || len(entries) != 2 || entries[1].Name != "a.b/two" || time.Since(start) != 6*time.Second {
			t.Fatalf("after %v: %+v, more %v, %v", time.Since(start), entries, more, err)
		}
	})
}

func TestSearchEnds(t *testing.T) {
	page := func(w http.ResponseWriter, cursor string) {
		fmt.Fprintf(w, `{"servers": [%s], "metadata": {"nextCursor": %q}}`, row("a.b/one", "1", "active"), cursor)
	}
	for want, handler := range map[string]handled{
		"1 true <nil>":       func(w http.ResponseWriter, r *http.Request) { page(w, r.URL.Query().Get("cursor")+"x") },
		"the same page":      func(w http.ResponseWriter, _ *http.Request) { page(w, "x") },
		"503":                func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
		"30s":                func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"a registry's JSON;": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") },
	} {
		synctest.Test(t, func(t *testing.T) {
			entries, more, err := finderOf(t, handler).Search(t.Context(), inMemory, "one")
			if got := fmt.Sprint(len(entries), more, err); !strings.Contains(got, want) {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestFindPicksAVersionInGoodStanding(t *testing.T) {
	rows := []string{
		row("a.b/c", "1.9.0", "active"), row("a.b/c", "1.10.0", "active"),
		row("a.b/c", "1.11.0", Deleted), row("a.b/c", "2.0.0", Deprecated),
	}
	f := finderOf(t, func(w http.ResponseWriter, r *http.Request) {
		body, ok := map[string]string{
			"": `{"servers": [` + strings.Join(rows, ",") + `]}`, "/latest": rows[3], "/1.11.0": rows[2],
		}[strings.TrimPrefix(r.URL.EscapedPath(), "/v0.1/servers/a.b%2Fc/versions")]
		if !ok {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, body)
	})
	wanted := map[string]string{
		"^1": "1.10.0", "": "2.0.0 is deprecated", "1.11.0": "was deleted", "~1.11": "was deleted",
		"^3": "no version matches", "4.0.0": "no such server or version",
	}
	for version, want := range wanted {
		entry, err := f.Find(t.Context(), spec.Registries{URL: inMemory}, spec.KindServer,
			spec.Source{Location: "registry:a.b/c", Version: version})
		if got := fmt.Sprint(entry.Version, entry.Warning(), err); !strings.Contains(got, want) {
			t.Errorf("version %q gives %s, want %s", version, got, want)
		}
	}
}
