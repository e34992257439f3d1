package app

import "github.com/loadout/loadout/spec"

var opencodeDialect = spec.Dialect{
	TypeField:  "type",
	Transports: map[spec.Transport]string{spec.Stdio: "local", spec.HTTP: "remote", spec.SSE: "remote"},
	Command:    "command", Env: "environment", Cwd: "cwd", URL: "url", Headers: "headers",
	Variable: "{env:NAME}", Expands: `\{(env|file):`,
}

const opencodeHome = "${XDG_CONFIG_HOME:-~/.config}/opencode"

var opencode = spec.App{
	Name: "opencode", Title: "opencode", Checked: true,
	Signs: []string{"opencode.json", "opencode.jsonc", ".opencode", opencodeHome},
	Project: spec.Places{
		Servers: []spec.ServerFile{{
			Path: "opencode.json", Aliases: []string{"opencode.jsonc", ".opencode/opencode.json"},
			Key: []string{"mcp"}, Dialect: opencodeDialect,
		}},
		Skills: []string{sharedSkills, ".opencode/skills", claudeSkills},
		Rules:  []spec.RulePlace{agentsMD},
	},
	Shadows: []spec.Shadow{{File: "AGENTS.md", Hidden: "CLAUDE.md"}},
}
