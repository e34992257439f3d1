//go:build apps

package apptest

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/loadout/loadout/cmd/internal/dev/rig"
)

var codex = app{
	name:    "codex",
	program: "codex",
	trust: func(dirs ...string) rig.Files {
		return rig.Files{".codex/config.toml": each("[projects.%q]\ntrust_level = \"trusted\"\n", "\n", dirs)}
	},
	servers: func(m machine) map[string]string {
		type started struct{ Thread struct{ ID string } }
		type server struct {
			Name       string
			Tools      map[string]json.RawMessage
			ToolsError string
		}
		session := startCodex(m)
		defer session.stop()
		// A project's servers belong to a thread: without one the list has only the user's.
		thread := decode[started](m.t, session.call("thread/start", fmt.Sprintf(`{"cwd": %q}`, m.Dir))).Thread.ID
		list := session.call("mcpServerStatus/list", fmt.Sprintf(`{"threadId": %q}`, thread))
		found := map[string]string{}
		for _, s := range decode[struct{ Data []server }](m.t, list).Data {
			found[s.Name] = connected
			if len(s.Tools) == 0 {
				found[s.Name] = "no tools: " + s.ToolsError
			}
		}
		return found
	},
	skills: func(m machine) []string {
		type folder struct{ Skills []listedSkill }
		session := startCodex(m)
		defer session.stop()
		var names []string
		for _, f := range decode[struct{ Data []folder }](m.t, session.call("skills/list", "{}")).Data {
			names = append(names, enabledNames(f.Skills)...)
		}
		return names
	},
	ask: func(m machine, url, prompt string) rig.Output {
		provider := fmt.Sprintf(`model_providers.local={name="local", base_url=%q, wire_api="responses"}`, url)
		return m.attempt("codex", "exec", "-c", provider, "-c", "model_provider=local", prompt)
	},
}

// codexSession talks to `codex app-server`, the one part of Codex that says whether a server connected.
type codexSession struct {
	m       machine
	stdin   io.Writer
	replies *json.Decoder
	lastID  int
	stop    func()
}

func startCodex(m machine) *codexSession {
	m.t.Helper()
	p := m.start("codex", "app-server")
	s := &codexSession{m: m, stdin: p.stdin, replies: json.NewDecoder(p.stdout), stop: p.stop}
	s.call("initialize", `{"clientInfo": {"name": "apptest", "version": "1"}}`)
	_, err := fmt.Fprintln(s.stdin, `{"method": "initialized"}`)
	check(m.t, err)
	return s
}

// call takes and returns JSON.
func (s *codexSession) call(method, params string) string {
	t := s.m.t
	t.Helper()
	s.lastID++
	_, err := fmt.Fprintf(s.stdin, `{"id": %d, "method": %q, "params": %s}`+"\n", s.lastID, method, params)
	check(t, err)
	for {
		var reply struct {
			ID            int
			Method        string
			Result, Error json.RawMessage
		}
		if err := s.replies.Decode(&reply); err != nil {
			t.Fatalf("codex app-server gave no answer to %s: %v", method, err)
		}
		if reply.ID != s.lastID || reply.Method != "" {
			continue
		}
		if reply.Error != nil {
			t.Fatalf("codex app-server refused %s: %s", method, reply.Error)
		}
		return string(reply.Result)
	}
}
