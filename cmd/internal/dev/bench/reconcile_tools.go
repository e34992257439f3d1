package main

import (
	"fmt"
	"strings"

	"github.com/loadout/loadout/cmd/internal/dev/rig"
)

// reconciler is a tool that sets up Claude Code, Cursor and Codex from a declaration.
type reconciler struct {
	program string
	// declare writes the workload in the tool's format, with the skills in equal shares at the git remotes.
	declare func(w workload, remotes ...string) rig.Files
	// install is the commands that bring a project up to date.
	install [][]string
	// rules and modes say whether the tool installs rules, and keeps a script executable.
	rules, modes bool
}

func (r reconciler) String() string { return r.program }

var loadout = reconciler{
	program: "loadout",
	install: [][]string{{"loadout", "apply", "--yes"}},
	rules:   true,
	modes:   true,
	declare: func(w workload, remotes ...string) rig.Files {
		files := rig.Files{}
		var b strings.Builder
		b.WriteString(`apps = ["claude-code", "cursor", "codex"]` + "\n")
		for _, s := range w.servers {
			fmt.Fprintf(&b, "\nserver %q {\n", s.name)
			switch {
			case s.url == "":
				fmt.Fprintf(&b, "  command = \"node\"\n  args    = [%q]\n", s.script)
				if s.secret != "" {
					fmt.Fprintf(&b, "  env     = { %s = env(%[1]q) }\n", s.secret)
				}
			case s.secret == "":
				fmt.Fprintf(&b, "  url = %q\n", s.url)
			default:
				fmt.Fprintf(&b, "  url     = %q\n  headers = { Authorization = \"Bearer ${env(%q)}\" }\n", s.url, s.secret)
			}
			b.WriteString("}\n")
		}
		for i, s := range w.skills {
			remote := remotes[i*len(remotes)/len(w.skills)]
			fmt.Fprintf(&b, "\nskill %q {\n  source = %q\n  path   = \"skills/%[1]s\"\n}\n", s.name, remote)
		}
		for _, r := range w.rules {
			fmt.Fprintf(&b, "\nrule %q { source = \"./rules/%[1]s.md\" }\n", r.name)
			files["rules/"+r.name+".md"] = r.text
		}
		files["extensions.hcl"] = b.String()
		return files
	},
}

var dotagents = reconciler{
	program: "dotagents",
	install: [][]string{{"dotagents", "install"}},
	modes:   true,
	declare: func(w workload, remotes ...string) rig.Files {
		var b strings.Builder
		b.WriteString("version = 1\n" + `agents = ["claude", "cursor", "codex"]` + "\n")
		for _, remote := range remotes {
			fmt.Fprintf(&b, "\n[[skills]]\nname = \"*\"\nsource = %q\n", "git:"+remote)
		}
		for _, s := range w.servers {
			fmt.Fprintf(&b, "\n[[mcp]]\nname = %q\n", s.name)
			if s.url == "" {
				fmt.Fprintf(&b, "command = \"node\"\nargs = [%q]\n", s.script)
				if s.secret != "" {
					fmt.Fprintf(&b, "env = [%q]\n", s.secret)
				}
				continue
			}
			fmt.Fprintf(&b, "url = %q\n", s.url)
			if s.secret != "" {
				fmt.Fprintf(&b, "headers = { Authorization = \"Bearer ${%s}\" }\n", s.secret)
			}
		}
		return rig.Files{"agents.toml": b.String()}
	},
}

var rulesync = reconciler{
	program: "rulesync",
	install: [][]string{{"rulesync", "install"}, {"rulesync", "generate"}},
	rules:   true,
	declare: func(w workload, remotes ...string) rig.Files {
		var entries []string
		for _, s := range w.servers {
			entry := fmt.Sprintf(`"type": "stdio", "command": "node", "args": [%q]`, s.script)
			secret := fmt.Sprintf(`"env": {%q: "${%[1]s}"}`, s.secret)
			if s.url != "" {
				entry = fmt.Sprintf(`"type": "http", "url": %q`, s.url)
				secret = fmt.Sprintf(`"headers": {"Authorization": "Bearer ${%s}"}`, s.secret)
			}
			if s.secret != "" {
				entry += ", " + secret
			}
			entries = append(entries, fmt.Sprintf("%q: {%s}", s.name, entry))
		}
		var sources []string
		for _, remote := range remotes {
			sources = append(sources, fmt.Sprintf(`{"source": %q, "transport": "git", "path": "skills"}`, remote))
		}
		files := rig.Files{
			"rulesync.jsonc": fmt.Sprintf(`{"targets": ["claudecode", "cursor", "codexcli"],
  "features": ["rules", "mcp", "skills"],
"sources": [%s]}`, strings.Join(sources, ", ")),
			".rulesync/mcp.jsonc": "{\"mcpServers\": {\n" + strings.Join(entries, ",\n") + "\n}}\n",
		}
		for i, r := range w.rules {
			files[".rulesync/rules/"+r.name+".md"] = fmt.Sprintf("---\nroot: %t\ntargets: [\"*\"]\n---\n\n%s", i == 0, r.text)
		}
		return files
	},
}
