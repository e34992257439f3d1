package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/loadout/loadout/cmd/internal/dev/rig"
)

// Each of the servers has a tool for every action on every thing.
var (
	listedServers = []string{
		"github", "linear", "sentry", "notion", "slack", "stripe", "grafana", "figma", "jira", "datadog",
	}
	listedThings  = []string{"issue", "comment", "project_label", "review_request"}
	listedActions = []struct{ verb, does, parameters string }{
		{"list", "Lists each %s that the signed-in user can see, newest first. Results come in pages.",
			"project state cursor limit"},
		{"get", "Returns one %s with all its fields. Use this when you already know the identifier.", "project id"},
		{"search", "Finds any %s whose title or text matches a query. Prefer this to listing when the project is large.",
			"project query cursor limit"},
		{"create", "Creates a new %s and returns it. Search first, so as not to make a duplicate.", "project title body"},
		{"update", "Changes an existing %s. Fields that are left out keep their values.", "project id title body state"},
	}
	listedParameters = map[string]string{
		"project": `{"type":"string","description":"The project's name or slug"}`,
		"id":      `{"type":"string","description":"The identifier, as a list or search returns it"}`,
		"state":   `{"type":"string","enum":["open","closed","archived"],"description":"The state"}`,
		"cursor":  `{"type":"string","description":"The cursor from the page before"}`,
		"limit":   `{"type":"integer","minimum":1,"maximum":100,"description":"How many results to return"}`,
		"query":   `{"type":"string","description":"Words to look for; quote a phrase"}`,
		"title":   `{"type":"string","description":"A summary of one line"}`,
		"body":    `{"type":"string","description":"The text, in Markdown"}`,
	}
)

// listedTools gives one server's tool names, and their definitions as a JSON array.
func listedTools() (names []string, definitions string) {
	var tools []string
	for _, thing := range listedThings {
		for _, action := range listedActions {
			var properties []string
			for name := range strings.FieldsSeq(action.parameters) {
				properties = append(properties, fmt.Sprintf("%q:%s", name, listedParameters[name]))
			}
			name := action.verb + "_" + thing
			names = append(names, name)
			tools = append(tools, fmt.Sprintf(`{"name":%q,"description":%q,`+
				`"inputSchema":{"type":"object","properties":{%s},"required":["project"]}}`,
				name, fmt.Sprintf(action.does, strings.ReplaceAll(thing, "_", " ")), strings.Join(properties, ",")))
		}
	}
	return names, "[" + strings.Join(tools, ",") + "]"
}

// listing is the size in bytes of a gateway's tools/list reply.
type listing struct{ onDemand, preloaded float64 }

func (s *session) measureListings(dir string) map[string]listing {
	log.Print("relay: tools/list")
	sizes := map[string]listing{}
	for _, r := range gateways {
		sizes[r.name] = listing{s.listedBytes(dir, r, false), s.listedBytes(dir, r, true)}
	}
	return sizes
}

func (s *session) listedBytes(dir string, r relay, preload bool) float64 {
	self, err := os.Executable()
	s.check(err)
	box := s.sandbox(dir)
	names, definitions := listedTools()
	manifest := fmt.Sprintf("apps = [\"claude-code\"]\nmode = \"gateway\"\npreload = %t\n", preload)
	for _, server := range listedServers {
		manifest += fmt.Sprintf("\nserver %q {\n  command = %q\n  args = [%q, \"-tools\", %q]\n}\n",
			server, self, echoArg, filepath.Join(box.Dir, "tools.json"))
	}
	s.check(rig.Files{"extensions.hcl": manifest, "tools.json": definitions}.Write(box.Dir))
	s.run(box, "loadout", "apply", "--yes")
	c, _ := s.open(r, box, upstream{})
	defer c.close()

	// A list that leaves a server out would be small for the wrong reason.
	for start := time.Now(); time.Since(start) < giveUp; time.Sleep(20 * time.Millisecond) {
		list, _, _, err := c.request("tools/list", "{}")
		s.check(err)
		text, err := json.Marshal(list.Tools)
		s.check(err)
		complete := !preload || len(list.Tools) >= len(names)*len(listedServers)
		for _, name := range names {
			complete = complete && strings.Count(string(text), name) >= len(listedServers)
		}
		if complete {
			return float64(list.size)
		}
	}
	s.Fatalf("%s does not name every tool with preload = %t", r, preload)
	return 0
}
