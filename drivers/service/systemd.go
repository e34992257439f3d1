package service

import (
	"fmt"
	"path/filepath"
	"strings"
)

func (s *Service) useSystemd() {
	s.Name += ".service"
	s.Path = filepath.Join(filepath.Dir(s.host.ConfigDir()), "systemd", "user", s.Name)
	s.Logs = "journalctl --user -u " + s.Name
	reload := []string{"--user", "daemon-reload"}
	s.tool, s.render = "systemctl", renderUnit
	s.start = [][]string{reload, {"--user", "enable", s.Name}, {"--user", "restart", s.Name}}
	s.stop, s.tidy = [][]string{{"--user", "disable", "--now", s.Name}}, [][]string{reload}
	s.query, s.state = []string{"--user", "is-active", s.Name}, func(string) State { return Running }
}

func renderUnit(job Job, env []string) (string, error) {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%")
	words := append([]string{job.Program}, job.Args...)
	// systemd has no way to write these in the path of the program itself.
	if strings.ContainsAny(job.Program, `"'\$`) {
		words = append([]string{"/bin/sh", "-c", `exec "$0" "$@"`}, words...)
	}
	for i, word := range words {
		words[i] = `"` + strings.ReplaceAll(escape.Replace(word), "$", "$$") + `"`
	}
	var variables strings.Builder
	for _, pair := range env {
		variables.WriteString(`Environment="` + escape.Replace(pair) + "\"\n")
	}
	return fmt.Sprintf(`# %s
[Unit]
Description=loadout watch
StartLimitIntervalSec=0

[Service]
ExecStart=%s
%sRestart=on-failure
RestartSec=30
KillMode=mixed

[Install]
WantedBy=default.target
`, marker, strings.Join(words, " "), &variables), nil
}
