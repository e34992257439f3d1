package versions

import (
	"testing"
	"time"

	"github.com/loadout/loadout/catalog/registry"
	"github.com/loadout/loadout/catalog/registry/registrytest"
	"github.com/loadout/loadout/spec"
)

func TestBoundsPickTheBestReleaseWithin(t *testing.T) {
	day := func(n int) time.Time { return time.Date(2026, 1, n, 0, 0, 0, 0, time.UTC) }
	server := registrytest.Serve(t)
	for i, version := range []string{"1.0.0", "1.0.1", "1.1.0", "1.2.0", "2.0.0"} {
		server.PublishNPM(registrytest.Package{Name: "tool", Version: version, Published: day(i + 1)})
	}
	declared := spec.Source{Location: "npm:tool"}
	manifest := &spec.Manifest{Items: []*spec.Declaration{{Address: "server.tool", Enabled: true, Source: declared}}}
	lock := spec.Lock{"server.tool": {Pin: spec.Pin{Source: declared, Release: "1.0.0"}}}
	client := &registry.Client{Host: spec.Host{Home: t.TempDir(), Env: server.Env()}, Dates: true}
	for _, c := range []struct {
		bounds Bounds
		latest string
		date   time.Time
		held   bool
	}{
		{Bounds{}, "2.0.0", day(5), false},
		{Bounds{MaxStep: Minor}, "1.2.0", day(4), false},
		{Bounds{MaxStep: Minor, Before: day(3)}, "1.1.0", day(3), false},
		{Bounds{MaxStep: Patch, Before: day(3)}, "1.0.1", day(2), false},
		{Bounds{Before: day(1)}, "2.0.0", day(5), true},
	} {
		f := Pins(manifest, lock, nil)[0]
		releases := Releases{Registry: client, Bounds: c.bounds}
		f.Check(func() error { return releases.Latest(t.Context(), f, declared.Package()) })
		if f.State != Newer || f.Latest != c.latest || !f.Date.Equal(c.date) || f.Held != c.held {
			t.Errorf("within %+v: got %+v, want %s of %v, held %t", c.bounds, f, c.latest, c.date, c.held)
		}
	}
	if requests := server.Requests(); len(requests) != 1 {
		t.Errorf("want one request, got %q", requests)
	}
}
