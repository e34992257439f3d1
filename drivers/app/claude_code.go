package app

import (
	"time"

	"github.com/loadout/loadout/spec"
)

var claudeDialect = common(func(d *spec.Dialect) {
	d.Variable, d.Expands = "${NAME}", braced
	d.CallTimeout, d.TimeoutUnit = "timeout", time.Millisecond
	d.Reserved = []string{"workspace", "claude-in-chrome", "computer-use"}
})

const claudeState = "${CLAUDE_CONFIG_DIR:-~}/.claude.json"

// Claude Code reads AGENTS.md only until someone adds a CLAUDE.md, so that
// file does not count as a way to reach it.
var claudeCode = spec.App{
	Name: "claude-code", Title: "Claude Code", Checked: true,
	Signs: []string{".claude", "CLAUDE.md", sharedMCP, claudeState, "~/.claude"},
	Project: spec.Places{
		Servers: []spec.ServerFile{{Path: sharedMCP, Key: mcpServers, Dialect: claudeDialect}},
		Skills:  []string{claudeSkills},
		Rules:   []spec.RulePlace{claudeRules},
	},
	Trust: spec.Trust{
		File: claudeState, Key: []string{"projects", "DIR", "hasTrustDialogAccepted"}, Value: "true",
		How: "start claude here, trust the folder and approve its servers",
	},
}
