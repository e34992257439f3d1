package app_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/drivers/edit"
	"github.com/loadout/loadout/spec"
)

var (
	linux   = spec.Host{OS: "linux", Home: "/home/me"}
	project = app.Site{Dir: "/project", Top: true}
	root    = spec.Ref(spec.WorkspaceRoot)
)

const describedApps = `
app "plain" {
  config = ".plain/mcp.json"
  user { config = "~/.plain/mcp.json" }
}
app "varied" {
  config  = ".varied/config"
  format  = "toml"
  key     = ["tools", "mcp"]
  dialect = "gemini"
  fields {
    url            = "endpoint"
    type           = "kind"
    transports     = { stdio = "process", http = "web" }
    variable       = "<<NAME>>"
    start_timeout  = "wait"
    timeout_unit   = "s"
  }
  user { config = "@config/varied/config" }
}`

// eachFile runs a test for every app's server file at either scope, and for a person's own.
func eachFile(t *testing.T, test func(t *testing.T, a *spec.App, site app.Site)) {
	mine := project
	mine.Personal = true
	for _, a := range described(t, spec.User, describedApps) {
		for scope, site := range map[string]app.Site{"project": project, "personal": mine, "user": app.UserLevel} {
			if site.Places(linux, a).Servers != nil {
				t.Run(a.Name+"/"+scope, func(t *testing.T) { test(t, a, site) })
			}
		}
	}
}

func renderAt(a *spec.App, site app.Site, server spec.Server) app.Output {
	r := &app.Renderer{Apps: app.Set{a}, Host: linux, User: site.Dir == "", Disk: emptyDisk{}}
	r.Add(app.ItemAtSite{Item: &spec.Item{Address: "server.a", Server: &server}, Site: site, For: []string{a.Name}})
	return r.Outputs[0]
}

// roundTrip takes a server through a real file and back, and reports whether it went in directly.
func roundTrip(t *testing.T, a *spec.App, site app.Site, server spec.Server) (direct bool) {
	t.Helper()
	first := renderAt(a, site, server)
	empty, _ := edit.Parse(first.Format, nil)
	data, _, err := empty.Apply([]edit.Op{{Key: first.Slot.Key, Value: first.Value}}, nil)
	if err != nil || first.Failure != "" || first.Supervised == (first.Reason == "") {
		t.Fatalf("%+v gave %+v, %v", server, first, err)
	}
	file, err := edit.Parse(first.Format, data)
	if err != nil {
		t.Fatal(err)
	}
	entry, _, _ := file.Get(first.Slot.Key...)
	parsed, err := app.Parse(site.Places(linux, a).Servers[0].Dialect, entry)
	if err != nil || parsed.Left != nil || parsed.Notes != nil || parsed.Disabled || parsed.Relay != first.Supervised {
		t.Fatalf("%s was read as %+v, %v", data, parsed, err)
	}
	if second := renderAt(a, site, parsed.Server); !reflect.DeepEqual(edit.Plain(second.Value), entry) {
		t.Fatalf("%s became %+v", data, second)
	}
	if !first.Supervised && meaning(parsed.Server) != meaning(server) {
		t.Fatalf("%s says\n%s, and not\n%s", data, meaning(parsed.Server), meaning(server))
	}
	return !first.Supervised
}

// meaning is what a server does, however it is spelled. Some apps find the transport by themselves.
func meaning(s spec.Server) string {
	tools := []string{"read", "write", "run", "other"}
	permitted := slices.DeleteFunc(tools, func(tool string) bool { return !s.Permits(tool) })
	line := s.CommandLine()
	s.Package, s.Command, s.Args, s.AllowTools, s.DenyTools, s.Transport = spec.Package{}, "", nil, nil, nil, ""
	data, _ := json.Marshal([]any{line, permitted, s})
	return string(data)
}

func TestContract(t *testing.T) {
	plain := spec.Server{Command: "x", Args: spec.Literals("a b", "", "ü\"\\")}
	servers := []spec.Server{
		{Command: "x"},
		{Package: spec.Package{Registry: spec.NPM, Name: "@a/b", Version: "1.0.0"}},
		{Command: "x", Env: map[string]spec.Value{"T": token, "MODE": "fast"}},
		{Command: "x", Env: map[string]spec.Value{"OTHER": "a " + token}, Args: []spec.Value{token, root}},
		{Command: "x", Env: map[string]spec.Value{"T": spec.Ref(spec.Secret, "s")}},
		{Command: "x", Args: spec.Literals("$A", "${A}", "{env:A}")},
		{Command: "x", Cwd: "services/api"},
		{Command: "x", AllowTools: []string{"read", "write"}, DenyTools: []string{"write"}},
		{Command: "x", AllowTools: []string{}},
		{Command: "x", DenyTools: []string{"r*"}},
		{Command: "x", Guards: []spec.Guard{{Tools: []string{"run"}, Pattern: "rm"}}},
		{Command: "x", StartTimeout: time.Minute, CallTimeout: 1500 * time.Millisecond},
		{URL: "https://example.com/mcp"},
		{URL: "https://example.com/sse", Transport: spec.SSE},
		{URL: "https://example.com/" + token},
		{
			URL:     "https://example.com",
			Headers: map[string]spec.Value{"Authorization": "Bearer " + token, "X-Key": token, "X-Team": "core"},
		},
		{URL: "https://example.com", OAuth: spec.OAuth{ClientID: "id"}},
	}
	eachFile(t, func(t *testing.T, a *spec.App, site app.Site) {
		if !roundTrip(t, a, site, plain) {
			t.Error("a plain command is relayed")
		}
		for _, server := range servers {
			roundTrip(t, a, site, server)
		}
	})
}

func TestContractHoldsForRandomServers(t *testing.T) {
	eachFile(t, func(t *testing.T, a *spec.App, site app.Site) {
		random, direct := rand.New(rand.NewPCG(1, 2)), 0
		for range 300 {
			if roundTrip(t, a, site, randomServer(random)) {
				direct++
			}
		}
		if direct < 10 {
			t.Errorf("only %d servers went in directly, which proves little", direct)
		}
	})
}

func randomServer(random *rand.Rand) (s spec.Server) {
	pieces := spec.Literals("a", "b", "-", " ", "é", `"`, `\`, "\n", "$", "{", "}", "{env:", "<", "%")
	pieces = append(pieces, token, root, spec.Ref(spec.Env, "U"))
	sometimes := func() bool { return random.IntN(5) == 0 }
	value := func() (v spec.Value) {
		for range random.IntN(4) {
			v += pieces[random.IntN(len(pieces))]
		}
		return v
	}
	values := func(names ...string) map[string]spec.Value {
		m := map[string]spec.Value{}
		for _, name := range names {
			if sometimes() {
				m[name] = []spec.Value{value(), token, "Bearer " + token}[random.IntN(3)]
			}
		}
		return m
	}
	if random.IntN(3) == 0 {
		s.URL, s.Headers = "https://example.com/"+value(), values("Authorization", "X-Key")
		s.Transport = []spec.Transport{"", spec.HTTP, spec.SSE}[random.IntN(3)]
	} else {
		s.Command, s.Args, s.Env = "x", []spec.Value{value(), value()}[:random.IntN(3)], values("T", "V")
		if sometimes() {
			s.Cwd = []spec.Value{".", "a/b", "/a", root}[random.IntN(4)]
		}
	}
	if sometimes() {
		s.AllowTools = []string{"read", "write", "r*"}[:random.IntN(4)]
	}
	if sometimes() {
		s.DenyTools = []string{"write", "r*"}[:random.IntN(3)]
	}
	if sometimes() {
		s.StartTimeout = time.Duration(random.IntN(2)) * time.Minute
		s.CallTimeout = time.Duration(random.IntN(5)) * 500 * time.Millisecond
	}
	return s
}

func TestNoTokenReachesHikari(t *testing.T) {
	for _, server := range []spec.Server{
		{Command: "x", Env: map[string]spec.Value{"T": "hunter2"}},
		{Command: "x", Args: spec.Literals("--api-key", "hunter2")},
		{Command: "x", Args: spec.Literals("TOKEN=hunter2")},
		{Command: "x", Args: spec.Literals("--header", "Authorization: Bearer hunter2")},
		{Command: "x", Args: spec.Literals("ghp_hunter2" + strings.Repeat("a", 30))},
		{Command: "x", Args: spec.Literals("postgres://me:hunter2@db/app")},
		{URL: "https://example.com/mcp?k=hunter2"},
		{URL: "https://example.com/s/hunter2-0123456789abcdef0123/mcp"},
		{URL: "https://example.com", Headers: map[string]spec.Value{"K": "hunter2"}},
	} {
		output := renderAt(named("hikari"), project, server)
		if !output.Supervised || strings.Contains(fmt.Sprint(output), "hunter2") {
			t.Errorf("%+v gave %+v", server, output)
		}
	}
}
