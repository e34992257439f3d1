// Package app describes the agent apps, and turns items into what each app's
// files should hold. It is pure: it reads and writes no file.
package app

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/edit"
	"github.com/loadout/loadout/spec"
)

// Set is a list of app descriptions.
type Set []*spec.App

// Builtin is every app that loadout knows, in the order that docs list them.
var Builtin = Set{&claudeCode, &codex, &gemini, &opencode, &copilot, &cursor, &vscode}

// Places that several apps read.
const (
	sharedSkills = ".agents/skills"
	claudeSkills = ".claude/skills"
	sharedMCP    = ".mcp.json"
)

var (
	agentsMD    = spec.RulePlace{Path: "AGENTS.md", Style: spec.RuleRegion}
	claudeRules = spec.RulePlace{Path: ".claude/rules/NAME.md", Style: spec.RulePaths}
	mcpServers  = []string{"mcpServers"}
)

// Patterns for Dialect.Expands.
const (
	braced       = `\$\{`
	bracedOrBare = `\$[{\w]`
)

// common is the dialect that most apps vary.
func common(vary func(*spec.Dialect)) spec.Dialect {
	d := spec.Dialect{
		TypeField:  "type",
		Transports: map[spec.Transport]string{spec.Stdio: "stdio", spec.HTTP: "http", spec.SSE: "sse"},
		Command:    "command", Args: "args", Env: "env", URL: "url", Headers: "headers",
	}
	vary(&d)
	return d
}

// Names lists the apps' names.
func (s Set) Names() []string {
	names := make([]string, len(s))
	for i, app := range s {
		names[i] = app.Name
	}
	return names
}

// Only keeps the named apps.
func (s Set) Only(names []string) Set {
	return slices.DeleteFunc(slices.Clone(s), func(app *spec.App) bool { return !slices.Contains(names, app.Name) })
}

// FormatOf is the syntax of the shared file that holds a slot.
func FormatOf(slot spec.Slot) edit.Format {
	switch {
	case slot.Form == spec.Region:
		return edit.Markdown
	case strings.EqualFold(path.Ext(slot.Path), ".toml"):
		return edit.TOML
	}
	return edit.JSON
}

// Readers lists the apps that would look for the item at address in slot. A
// lock comes from other people, so what it claims counts only in such a place.
func (s Set) Readers(address spec.Address, slot spec.Slot) []string {
	var readers []string
	for _, app := range s {
		if slices.ContainsFunc(slots(app.Project, address), func(own spec.Slot) bool {
			return own.Form == slot.Form && own.Path == slot.Path && slices.Equal(own.Key, slot.Key)
		}) {
			readers = append(readers, app.Name)
		}
	}
	return readers
}

func slots(places spec.Places, address spec.Address) []spec.Slot {
	var all []spec.Slot
	switch name := address.Name(); address.Kind() {
	case spec.KindServer:
		for _, file := range places.Servers {
			for _, file.Path = range append([]string{file.Path}, file.Aliases...) {
				all = append(all, serverSlot(file, name))
			}
		}
	case spec.KindSkill:
		for _, dir := range places.Skills {
			all = append(all, skillSlot(dir, name))
		}
	case spec.KindRule:
		for _, place := range places.Rules {
			all = append(all, ruleSlot(place, name))
		}
	}
	return all
}

// NeedsStrictJSON reports whether the apps that read a file skip it once it
// has a comment or a trailing comma.
func NeedsStrictJSON(file string) bool {
	return path.Base(file) == sharedMCP || path.Base(file) == ".claude.json"
}

// MemberName is how a Slot names a member of a list: a string by itself, and
// anything else as JSON.
func MemberName(member any) string {
	if text, ok := member.(string); ok {
		return text
	}
	data, _ := json.Marshal(edit.Plain(member)) // Plain values always encode.
	return string(data)
}
