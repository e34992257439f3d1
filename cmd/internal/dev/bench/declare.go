package main

import (
	"encoding/json"
	"fmt"
	"log"
	"path/filepath"
	"strings"

	"github.com/loadout/loadout/cmd/internal/dev/rig"
)

// The steps of the declare suite.
const (
	adding    = "add"
	importing = "import"
)

var declareSizes = []size{{name: "small", servers: 20}, {name: "large", servers: 2000}}

// declareSuite times the commands that edit a manifest: one server into many, and many into none.
func declareSuite(s *session) {
	chosen, dir := choose(s.sizes, declareSizes), s.workDir("declare")
	if len(chosen) == 0 {
		return
	}
	log.Printf("declare: %s, %s", adding, importing)
	var trials []func() sample
	for _, z := range chosen {
		w := generate(z)
		trials = append(trials,
			func() sample { return s.addOne(s.sandbox(dir), w) },
			func() sample { return s.importAll(s.sandbox(dir), w) })
	}
	steps, medians := []string{adding, importing}, s.interleave(trials)
	results := map[cell]sample{}
	t := table{{"Workload (servers)", "Run", "Seconds", "CPU seconds", "Peak MB"}}
	for i, result := range medians {
		z, step := chosen[i/len(steps)], steps[i%len(steps)]
		results[cell{z.name, loadout.program, step}] = result
		t.addSample(result, fmt.Sprintf("%s (%d)", z, z.servers), step)
	}
	fmt.Println("\n## Declaring")
	t.print()
	printTargets(growthTargets(results, 100, steps...))
	fmt.Println("\nadd pastes one server into a manifest of that many. " +
		"import reads that many from both Cursor and Claude Code,\n" +
		"four in ten with a literal token. Each manifest then held every server once and no token, and was valid.")
}

func (s *session) addOne(box rig.Sandbox, w workload) sample {
	s.check(loadout.declare(w, "").Write(box.Dir))
	pasted := `{"mcpServers": {"pasted": {"command": "node", "args": ["pasted.js"]}}}`
	result := s.measure(box, []string{"loadout", "add", pasted})
	s.verifyDeclared(box, append([]server{{name: "pasted"}}, w.servers...))
	return result
}

// literalToken starts each token in the files that import reads.
const literalToken = "ghp_Zq8vK3mW7xT2bN9cR4yH6jL1sD5fG0aP"

func (s *session) importAll(box rig.Sandbox, w workload) sample {
	entries := map[string]any{}
	for i, one := range w.servers {
		token := fmt.Sprintf("%s%04d", literalToken, i)
		entry := map[string]any{"command": "node", "args": []string{one.script}}
		field, secret := "env", map[string]string{one.secret: token}
		if one.url != "" {
			entry = map[string]any{"type": "http", "url": one.url}
			field, secret = "headers", map[string]string{"Authorization": "Bearer " + token}
		}
		if one.secret != "" {
			entry[field] = secret
		}
		entries[one.name] = entry
	}
	config, err := json.MarshalIndent(map[string]any{"mcpServers": entries}, "", "  ")
	s.check(err)
	project := loadout.declare(workload{}, "")
	project[".mcp.json"], project[".cursor/mcp.json"] = string(config), string(config)
	s.check(project.Write(box.Dir))
	result := s.measure(box, []string{"loadout", "import", "--yes"})
	s.verifyDeclared(box, w.servers)
	return result
}

// verifyDeclared stops the session unless the manifest is valid, and holds these servers and no token.
func (s *session) verifyDeclared(box rig.Sandbox, servers []server) {
	text := s.read(filepath.Join(box.Dir, "extensions.hcl"))
	for _, one := range servers {
		if n := strings.Count(text, fmt.Sprintf("server %q", one.name)); n != 1 {
			s.Fatalf("the manifest declares %s %d times", one.name, n)
		}
	}
	if strings.Contains(text, literalToken) {
		s.Fatalf("the manifest holds a token")
	}
	s.run(box, "loadout", "validate")
}
