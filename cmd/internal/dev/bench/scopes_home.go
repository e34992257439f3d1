package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/loadout/loadout/cmd/internal/dev/rig"
)

// homeSize says how much one person has on their machine.
type homeSize struct {
	name                string
	workspaces, stateMB int
}

func (z homeSize) String() string { return z.name }

var homeSizes = []homeSize{{"small", 20, 2}, {"large", 200, 20}}

// workspace is one repository in a home. off says that the first server and skill are off there, and own names a
// server that is on there alone.
type workspace struct {
	name, dir, own string
	off            bool
}

// list gives switches to every second workspace, and a server to every third.
func (z homeSize) list(home string) []workspace {
	all := make([]workspace, z.workspaces)
	for i := range all {
		name := fmt.Sprintf("repo-%04d", i)
		all[i] = workspace{name: name, dir: filepath.Join(home, "code", name), off: i%2 == 0}
		if i%3 == 0 {
			all[i].own = "only-" + name
		}
	}
	return all
}

// claudeState is the part of ~/.claude.json that the suite writes or checks.
type claudeState struct {
	Startups int                      `json:"numStartups"`
	Projects map[string]claudeProject `json:"projects"`
	Servers  map[string]any           `json:"mcpServers,omitempty"`
}

type claudeProject struct {
	Trusted  bool           `json:"hasTrustDialogAccepted"`
	History  []claudePrompt `json:"history"`
	Servers  map[string]any `json:"mcpServers"`
	Disabled []string       `json:"disabledMcpServers,omitempty"`
}

type claudePrompt struct {
	Display string   `json:"display"`
	Pasted  struct{} `json:"pastedContents"`
}

// promptsPerProject makes 100 KB of history, at 500 bytes a prompt.
const promptsPerProject = 200

// templateRepository returns a repository with one commit, which is quicker to copy than to make again.
func (s *session) templateRepository(parent string) string {
	box := s.sandbox(parent)
	s.check(os.RemoveAll(filepath.Join(box.Dir, ".git", "hooks")))
	files := rig.Files{"README.md": "A project.\n", ".gitignore": "node_modules/\n", "src/main.js": "main()\n"}
	s.check(files.Write(box.Dir))
	s.run(box, "git", "add", "--all")
	s.run(box, "git", "-c", "user.name=bench", "-c", "user.email=bench@example.com",
		"commit", "--quiet", "--message=start")
	return box.Dir
}

// furnishHome writes the repositories, ~/.claude.json, and a user manifest that declares w and the workspaces.
func (s *session) furnishHome(home string, z homeSize, w workload, remote, repository string) {
	random := rand.New(rand.NewPCG(3, 4))
	state := claudeState{Startups: 1, Projects: map[string]claudeProject{}}
	var blocks strings.Builder
	for _, ws := range z.list(home) {
		s.check(os.CopyFS(ws.dir, os.DirFS(repository)))
		history := make([]claudePrompt, promptsPerProject)
		for i := range history {
			history[i].Display = prose(random, "", 425)[:425]
		}
		state.Projects[ws.dir] = claudeProject{Trusted: true, History: history, Servers: map[string]any{}}

		fmt.Fprintf(&blocks, "\nworkspace %q {\n  path = \"~/code/%[1]s\"\n", ws.name)
		if ws.off {
			fmt.Fprintf(&blocks, "  off  = [\"server.%s\", \"skill.%s\"]\n", w.servers[0].name, w.skills[0].name)
		}
		blocks.WriteString("}\n")
		if ws.own != "" {
			fmt.Fprintf(&blocks, "\nserver %q {\n  command    = \"node\"\n  args       = [\"%[1]s.js\"]\n"+
				"  workspaces = [%q]\n}\n",
				ws.own, ws.name)
		}
	}
	files := loadout.declare(w, remote)
	files["extensions.hcl"] += blocks.String()
	s.check(files.Write(filepath.Join(home, ".config", "loadout")))
	text, err := json.MarshalIndent(state, "", "  ")
	s.check(err)
	s.saveState(home, string(text))
}

func statePath(home string) string { return filepath.Join(home, ".claude.json") }

// saveState replaces the file as Claude Code does, through a rename.
func (s *session) saveState(home, text string) {
	path := statePath(home)
	s.check(os.WriteFile(path+".tmp", []byte(text), 0o600))
	s.check(os.Rename(path+".tmp", path))
}

// countStartup changes one key that is none of loadout's.
func (s *session) countStartup(home string) {
	const key = `"numStartups": `
	before, rest, _ := strings.Cut(s.read(statePath(home)), key)
	number, after, _ := strings.Cut(rest, ",")
	startups, err := strconv.Atoi(number)
	s.check(err)
	s.saveState(home, before+key+strconv.Itoa(startups+1)+","+after)
}

// verifyScopes stops the session unless the work was done and an edit to it is seen. It leaves the home as it was.
func (s *session) verifyScopes(box rig.Sandbox, z homeSize, w workload) {
	text := s.read(statePath(box.Home))
	var state claudeState
	s.check(json.Unmarshal([]byte(text), &state))
	if len(text) < z.stateMB*1e6 || len(state.Servers) != len(w.servers) || state.Startups != 1+s.runs {
		s.Fatalf("~/.claude.json has %d bytes, %d servers and %d startups", len(text), len(state.Servers), state.Startups)
	}
	all := z.list(box.Home)
	for _, ws := range all {
		project := state.Projects[ws.dir]
		if len(project.History) != promptsPerProject || slices.Contains(project.Disabled, w.servers[0].name) != ws.off ||
			(project.Servers[ws.own] != nil) != (ws.own != "") {
			s.Fatalf("~/.claude.json is wrong for %s", ws.name)
		}
		holds := func(file, text string) bool { return strings.Contains(s.read(filepath.Join(ws.dir, file)), text) }
		if ws.off && (!holds(".codex/config.toml", "enabled = false") ||
			!holds(".claude/settings.local.json", w.skills[0].name)) {
			s.Fatalf("%s lacks a switch", ws.name)
		}
		if ws.own != "" && (!holds(".codex/config.toml", ws.own) || !holds(".cursor/mcp.json", ws.own)) {
			s.Fatalf("%s lacks its own server", ws.name)
		}
	}

	script := all[0].own + ".js"
	s.saveState(box.Home, strings.Replace(text, script, strings.ToUpper(script), 1))
	out, _ := box.Run("loadout", "plan", "--user", "--check", "--json")
	if out.Code <= 0 || !strings.Contains(out.Stdout, "server."+all[0].own) {
		s.Fatalf("plan --check exits %d and does not report an edit to ~/.claude.json:\n%s", out.Code, out)
	}
	s.saveState(box.Home, text)
	s.run(box, checkUser[0], checkUser[1:]...)
}
