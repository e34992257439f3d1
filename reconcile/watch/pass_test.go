package watch

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/loadout/loadout/drivers/program"
	"github.com/loadout/loadout/reconcile/target"
	"github.com/loadout/loadout/spec"
)

func TestAnEditEndsTheFetchOfASourceThatItRemoves(t *testing.T) {
	// The deadline is short of the 30 seconds after which silence would end the fetch.
	ctx, cancel := context.WithTimeout(t.Context(), 25*time.Second)
	defer cancel()
	dir := t.TempDir()
	declare := func(block string) {
		text := "apps = [\"claude-code\"]\n" + block + "\n"
		if err := os.WriteFile(filepath.Join(dir, spec.ManifestFile), []byte(text), 0o600); err != nil {
			t.Error(err)
		}
	}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		declare(`server "a" { url = "https://a.invalid" }`)
		<-r.Context().Done()
	}))
	defer server.Close()
	declare(`skill "s" { source = "` + server.URL + `/s.zip" }`)
	found, err := target.Find(spec.Host{OS: program.ThisHost().OS, Home: t.TempDir()}, dir)
	if err != nil {
		t.Fatal(err)
	}
	loop := Loop{
		Store: found.Store(), Yes: true, Interval: DefaultInterval, Log: slog.New(slog.DiscardHandler),
		Prepare: func(context.Context, bool) (*target.Target, string, error) { return found, "", nil },
		// Host starts once the first pass has ended, and the loop ends with it.
		Host: func(context.Context) error { return nil },
	}
	if err := loop.Run(ctx); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(dir, ".mcp.json")); err != nil {
		t.Errorf("the edited manifest was not applied: %v", err)
	}
}
