package registry_test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/loadout/loadout/catalog/registry"
	"github.com/loadout/loadout/spec"
)

func TestDamagedIndexInTheCacheIsFetchedAgain(t *testing.T) {
	const index = `{"entries": [{"name": "a", "kind": "server", "versions": [{"version": "1.2.3", "source": "npm:a"}]}]}`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"unchanged"`)
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(index))
	}))
	defer server.Close()
	host := spec.Host{Home: t.TempDir()}
	expect := func(offline bool, want string) {
		t.Helper()
		entries, err := registry.NewFinder(host, offline, nil).List(t.Context(), spec.Index{Name: "acme", URL: server.URL})
		if err == nil && entries[0].Version != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Fatalf("got %+v, %v, want %s", entries, err, want)
		}
	}
	expect(false, "1.2.3")
	paths, _ := filepath.Glob(filepath.Join(host.CacheDir(), "entries", "*"))
	data, err := os.ReadFile(paths[0])
	if err == nil {
		err = os.WriteFile(paths[0], bytes.Replace(data, []byte("1.2.3"), []byte("1.2.7"), 1), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	expect(true, "not in the cache")
	expect(false, "1.2.3")
	expect(true, "1.2.3")
}
