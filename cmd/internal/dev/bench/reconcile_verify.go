package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/loadout/loadout/cmd/internal/dev/rig"
)

// verifyInstalled stops the session unless the workload is where the three apps look for it, so that no tool wins
// by leaving work out.
func (s *session) verifyInstalled(tool reconciler, w workload, project string) {
	// read joins the files that match the patterns.
	read := func(patterns ...string) string {
		var all strings.Builder
		for _, pattern := range patterns {
			names, err := fs.Glob(os.DirFS(project), pattern)
			s.check(err)
			for _, name := range names {
				all.WriteString(s.read(filepath.Join(project, name)))
			}
		}
		return all.String()
	}

	for _, config := range []string{".mcp.json", ".cursor/mcp.json", ".codex/config.toml"} {
		text := read(config)
		for _, server := range w.servers {
			if !strings.Contains(text, server.script+server.url) || !strings.Contains(text, server.secret) {
				s.Fatalf("%s left %s out of %s", tool, server.name, config)
			}
		}
	}
	// Cursor reads both folders.
	for _, folder := range []string{".claude/skills", ".agents/skills"} {
		for _, skill := range w.skills {
			for name, want := range skill.files {
				s.verifySkillFile(tool, filepath.Join(project, folder, skill.name, name), want)
			}
		}
	}
	if !tool.rules {
		return
	}
	for app, text := range map[string]string{
		"Claude Code": read("CLAUDE.md", ".claude/rules/*.md", "AGENTS.md"),
		"Cursor":      read(".cursor/rules/*.mdc", "AGENTS.md"),
		"Codex":       read("AGENTS.md"),
	} {
		for _, rule := range w.rules {
			if !strings.Contains(text, strings.TrimSpace(rule.text)) {
				s.Fatalf("%s did not install %s for %s", tool, rule.name, app)
			}
		}
	}
}

func (s *session) verifySkillFile(tool reconciler, path, want string) {
	// A peer may rewrite front matter and the space around the body.
	body := want
	if _, rest, ok := strings.Cut(want, "\n---\n"); ok {
		body = rest
	}
	if !strings.Contains(s.read(path), strings.TrimSpace(body)) {
		s.Fatalf("%s installed the wrong content at %s", tool, path)
	}
	info, err := os.Stat(path)
	s.check(err)
	if tool.modes && strings.HasPrefix(want, "#!") != (info.Mode()&0o100 != 0) {
		s.Fatalf("%s installed %s with mode %v", tool, path, info.Mode())
	}
}

// verifyDriftIsSeen makes the edits that a cache is most likely to miss, with size, inode and modification time
// unchanged, and stops the session unless plan reports each one. It leaves the project as it found it.
func (s *session) verifyDriftIsSeen(w workload, box rig.Sandbox) {
	skill, server := w.skills[len(w.skills)/2], w.servers[0]
	for _, edit := range []struct{ address, file, text string }{
		{"skill." + skill.name, ".claude/skills/" + skill.name + "/scripts/run.sh", "echo"},
		{"server." + server.name, ".mcp.json", server.script},
	} {
		path := filepath.Join(box.Dir, edit.file)
		info, err := os.Stat(path)
		s.check(err)
		rewrite := func(text string) {
			s.check(os.WriteFile(path, []byte(text), info.Mode()))
			s.check(os.Chtimes(path, info.ModTime(), info.ModTime()))
		}
		original := s.read(path)
		rewrite(strings.Replace(original, edit.text, strings.ToUpper(edit.text), 1))
		out, _ := box.Run("loadout", "plan", "--check", "--json")
		if out.Code <= 0 || !strings.Contains(out.Stdout, edit.address) {
			s.Fatalf("plan --check exits %d and does not report an edit to %s:\n%s", out.Code, edit.file, out)
		}
		rewrite(original)
		_, err = box.Run("loadout", "plan", "--check")
		s.check(err)
	}
}

func (s *session) read(path string) string {
	data, err := os.ReadFile(path)
	s.check(err)
	return string(data)
}
