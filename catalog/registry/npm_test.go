package registry

import (
	"strings"
	"testing"
	"time"

	"github.com/loadout/loadout/catalog/registry/registrytest"
)

// publishHistory publishes a release on each day from 1 January 2025.
func publishHistory(t *testing.T) *registrytest.Server {
	server := registrytest.Serve(t)
	const ascending = "0.0.3 0.0.4 0.2.1 0.2.5 0.3.0 1.4.0 1.4.2 1.5.0 1.10.0 1.11.0 1.12.0-rc.1 " +
		"2.0.0-rc.2 2.0.0-rc.10 2.0.0 2.1.0 3.0.0-beta.1"
	for i, version := range strings.Fields(ascending) {
		p := registrytest.Package{Name: "history", Version: version, Published: time.Date(2025, 1, 1+i, 0, 0, 0, 0, time.UTC)}
		p.Tag = map[string]string{"2.1.0": "canary", "3.0.0-beta.1": "next"}[version]
		p.Deprecated = map[string]string{"1.11.0": "broken"}[version]
		server.PublishNPM(p)
	}
	return server
}

// npmPicks is checked against the real npm by the tests with the npm tag.
var npmPicks = []struct{ wanted, want string }{
	{"", "2.0.0"}, {"*", "2.0.0"}, {"latest", "2.0.0"}, {"next", "3.0.0-beta.1"}, {"^2", "2.0.0"}, {">2.0", "2.1.0"},
	{"1.4.0", "1.4.0"}, {"v1.4.0", "1.4.0"}, {"=1.4.0", "1.4.0"}, {"1.11.0", "1.11.0"}, {"~1.11", "1.11.0"},
	{"1.4", "1.4.2"}, {"1.4.x", "1.4.2"}, {"1", "1.10.0"}, {"^1.4", "1.10.0"}, {"~1.4.0", "1.4.2"}, {"~> 1", "1.10.0"},
	{"^0.0.3", "0.0.3"}, {"^0.0", "0.0.4"}, {"^0.2.1", "0.2.5"}, {"^0.x", "0.3.0"},
	{"<=1.4", "1.4.2"}, {"<1.4", "0.3.0"}, {">= 1.4.1 < 1.10", "1.5.0"}, {"0.2 - 1.4", "1.4.2"}, {"0.2 || ~1.5", "1.5.0"},
	{"^1.12.0-rc.0", "1.12.0-rc.1"}, {">=2.0.0-rc.1 <2.0.0", "2.0.0-rc.10"}, {"^3.0.0-beta", "3.0.0-beta.1"},
	{"^3", ""}, {"1.4.1", ""}, {"nightly", ""},
}

func TestReleaseDetails(t *testing.T) {
	server := publishHistory(t)
	p := history
	p.Version = "1.11.0"
	got, err := (&Client{Host: hostFor(t, server), Dates: true}).Resolve(t.Context(), p)
	if got.Published.Day() != 10 || got.Deprecated != "broken" || !strings.HasPrefix(got.Tarball, server.URL) ||
		!strings.HasPrefix(got.Integrity, "sha512-") {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestReleasesAfterTheUsersCutoffAreSkipped(t *testing.T) {
	host := hostFor(t, publishHistory(t))
	host.Env = append(host.Env, "npm_config_before=2025-01-08")
	for _, wanted := range []string{"", "latest", "^1"} {
		wantVersion(t, &Client{Host: host}, history, wanted, "1.5.0")
	}
}

func TestASparsePackument(t *testing.T) {
	c := &Client{Host: answering(t, `{"versions": {"1.0.0": {"deprecated": false, "dist": {"shasum": "00ff"}},
		"1.1.0": {"deprecated": true}, "9.0.0 --call=x": {}, "9.0.0-a.tgz": {}}}`)}
	wantVersion(t, c, history, "latest", "1.0.0")
	if got, err := c.Resolve(t.Context(), history); got != (Release{Version: "1.0.0", Integrity: "sha1-AP8="}) {
		t.Errorf("%+v, %v", got, err)
	}
}
