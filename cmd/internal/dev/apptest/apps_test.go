//go:build apps

package apptest

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/loadout/loadout/cmd/internal/dev/rig"
)

// app asks one real CLI what it finds in a machine's working directory.
type app struct {
	// name is the app's name in a manifest.
	name    string
	program string
	// trust is the files in the home folder of someone who has answered yes to the app's questions about dirs.
	// They replace what is there, so grant trust before an apply at user scope.
	trust func(dirs ...string) rig.Files
	// servers maps each MCP server that the app lists to connected, or else to the app's own word for its state.
	servers func(machine) map[string]string
	// skills lists the skills, the app's built-in ones included. A skill that it finds twice is listed twice.
	skills func(machine) []string
	// ask sends one prompt to the model server at url.
	ask func(m machine, url, prompt string) rig.Output
}

const connected = "connected"

var apps = []app{claudeCode, codex, gemini, opencode, copilot}

// newMachine returns a machine on which the app is installed and trusts the working directory.
func (a app) newMachine(t *testing.T, env ...string) machine {
	t.Helper()
	check(t, isolated.Require(a.program))
	m := newMachine(t, env...)
	check(t, a.trust(m.Dir).Write(m.Home))
	return m
}

var claudeCode = app{
	name:    "claude-code",
	program: "claude",
	trust: func(dirs ...string) rig.Files {
		return rig.Files{
			".claude.json":          `{"projects": {` + each(`%q: {"hasTrustDialogAccepted": true}`, ", ", dirs) + "}}",
			".claude/settings.json": `{"enableAllProjectMcpServers": true}`,
		}
	},
	servers: func(m machine) map[string]string {
		return states(`(?m)^(\S+): .* - \S+ (.+)$`, m.run("claude", "mcp", "list").Stdout)
	},
	skills: func(m machine) []string {
		// The first line describes the session. The run then fails for want of an account.
		out := m.attempt("claude", "-p", "hi", "--output-format", "stream-json", "--verbose")
		first, _, _ := strings.Cut(out.Stdout, "\n")
		return decode[struct{ Skills []string }](m.t, first).Skills
	},
	ask: func(m machine, url, prompt string) rig.Output {
		return m.with("ANTHROPIC_BASE_URL="+url, "ANTHROPIC_API_KEY=unused").attempt("claude", "-p", prompt)
	},
}

var gemini = app{
	name:    "gemini",
	program: "gemini",
	trust: func(dirs ...string) rig.Files {
		return rig.Files{
			".gemini/trustedFolders.json": "{" + each(`%q: "TRUST_FOLDER"`, ", ", dirs) + "}",
			".gemini/settings.json":       `{"security": {"auth": {"selectedType": "gemini-api-key"}}}`,
		}
	},
	servers: func(m machine) map[string]string {
		return states(`(?m)^\S+ (\S+): .* - (.+)$`, m.run("gemini", "mcp", "list").Stderr)
	},
	skills: func(m machine) []string {
		var names []string
		for line := range strings.Lines(m.run("gemini", "skills", "list").Stdout) {
			if name, _, ok := strings.Cut(line, " [Enabled]"); ok {
				names = append(names, name)
			}
		}
		return names
	},
	ask: func(m machine, url, prompt string) rig.Output {
		m = m.with("GOOGLE_GEMINI_BASE_URL="+url, "GEMINI_API_KEY=unused")
		return m.attempt("gemini", "--model", "scripted", "--prompt", prompt)
	},
}

var opencode = app{
	name:    "opencode",
	program: "opencode",
	trust:   func(...string) rig.Files { return nil },
	servers: func(m machine) map[string]string {
		return states(`(?m)^● +\S+ (\S+) (.+)$`, m.run("opencode", "mcp", "list").Stdout)
	},
	skills: func(m machine) []string {
		return enabledNames(decode[[]listedSkill](m.t, m.run("opencode", "debug", "skill").Stdout))
	},
	ask: func(m machine, url, prompt string) rig.Output {
		config := fmt.Sprintf(`{"provider": {"local": {"npm": "@ai-sdk/openai-compatible",
			"options": {"baseURL": %q}, "models": {"scripted": {}}}}}`, url)
		return m.with("OPENCODE_CONFIG_CONTENT="+config).attempt("opencode", "run", "--model", "local/scripted", prompt)
	},
}

var copilot = app{
	name:    "copilot",
	program: "copilot",
	trust: func(dirs ...string) rig.Files {
		return rig.Files{".copilot/config.json": `{"trustedFolders": [` + each("%q", ", ", dirs) + "]}"}
	},
	// `copilot mcp list` connects to nothing, so this reads the events of a session.
	servers: func(m machine) map[string]string {
		type server struct{ Name, Status string }
		type event struct {
			Type string
			Data struct{ Servers []server }
		}
		found := map[string]string{}
		for line := range strings.Lines(askCopilot(m, newModel(m.t).url, "hi").Stdout) {
			if e := decode[event](m.t, line); e.Type == "session.mcp_servers_loaded" {
				for _, s := range e.Data.Servers {
					found[s.Name] = s.Status
				}
			}
		}
		return found
	},
	skills: func(m machine) []string {
		return enabledNames(decode[[]listedSkill](m.t, m.run("copilot", "skill", "list", "--json").Stdout))
	},
	ask: askCopilot,
}

func askCopilot(m machine, url, prompt string) rig.Output {
	m = m.with("COPILOT_OFFLINE=true", "COPILOT_PROVIDER_BASE_URL="+url, "COPILOT_MODEL=scripted")
	return m.attempt("copilot", "--output-format", "json", "--prompt", prompt)
}

// each formats every item and joins the results.
func each(format, separator string, items []string) string {
	var parts []string
	for _, item := range items {
		parts = append(parts, fmt.Sprintf(format, item))
	}
	return strings.Join(parts, separator)
}

var colour = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// states reads a listing with a pattern whose two groups are a server's name and its state.
func states(pattern, listing string) map[string]string {
	found := map[string]string{}
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(colour.ReplaceAllString(listing, ""), -1) {
		found[match[1]] = strings.ToLower(match[2])
	}
	return found
}

type listedSkill struct {
	Name string
	// Enabled is nil in an app that lists only what is on.
	Enabled *bool
}

func enabledNames(skills []listedSkill) []string {
	var names []string
	for _, skill := range skills {
		if skill.Enabled == nil || *skill.Enabled {
			names = append(names, skill.Name)
		}
	}
	return names
}
