package service

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/loadout/loadout/spec"
)

func (s *Service) useTaskScheduler() {
	s.Path = filepath.Join(s.host.StateDir(), "services", s.Name+".xml")
	s.Logs = "the task's console window"
	end := []string{"/End", "/TN", s.Name}
	s.tool, s.render, s.encode = "schtasks", s.renderTask, encodeUTF16
	s.clear = [][]string{end}
	s.start = [][]string{{"/Create", "/TN", s.Name, "/XML", s.Path, "/F"}, {"/Run", "/TN", s.Name}}
	s.stop = [][]string{end, {"/Delete", "/TN", s.Name, "/F"}}
	// What schtasks says of a task's state is in the user's language.
	s.query, s.state = []string{"/Query", "/TN", s.Name}, func(string) State { return Registered }
}

// A task cannot set variables, and the scheduler expands %NAME% and $(NAME) with no
// way to escape them. So a task runs "service run -- NAME=VALUE... ARGS...", with
// those characters spelled otherwise.

func pack(word string) string {
	return strings.NewReplacer("^", "^^", "%", "^p", "$", "^d", `"`, "^q").Replace(word)
}

// Unpack gives the host and the arguments that a task's words stand for.
func Unpack(host spec.Host, words []string) (_ spec.Host, args []string) {
	for _, word := range words {
		word = strings.NewReplacer("^^", "^", "^p", "%", "^d", "$", "^q", `"`).Replace(word)
		if name, value, ok := strings.Cut(word, "="); ok && args == nil {
			host = host.With(name, value)
		} else {
			args = append(args, word)
		}
	}
	return host, args
}

func (s *Service) renderTask(job Job, env []string) (string, error) {
	parts := strings.Split(job.Program, "%")
	for i := 1; i < len(parts)-1; i++ {
		if s.host.Getenv(parts[i]) != "" {
			return "", fmt.Errorf("%s holds %%%s%%, which Windows would replace; move loadout to another folder",
				job.Program, parts[i])
		}
	}
	user := s.host.Getenv("USERNAME")
	if user == "" {
		return "", errors.New("USERNAME is not set, and a task needs to know whose it is; set it")
	}
	if domain := s.host.Getenv("USERDOMAIN"); domain != "" {
		user = domain + `\` + user
	}
	line := "service run --"
	for _, word := range slices.Concat(env, job.Args) {
		// Backslashes count double only before a quote.
		line += ` "` + pack(word) + word[len(strings.TrimRight(word, `\`)):] + `"`
	}
	// RestartOnFailure covers only a failure to start. Repetition covers a later exit.
	return fmt.Sprintf(`<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo><Description>%s</Description></RegistrationInfo>
  <Triggers>
    <LogonTrigger><UserId>%[2]s</UserId></LogonTrigger>
    <TimeTrigger>
      <Repetition><Interval>PT5M</Interval></Repetition>
      <StartBoundary>2020-01-01T00:00:00</StartBoundary>
    </TimeTrigger>
  </Triggers>
  <Principals>
    <Principal id="User"><UserId>%[2]s</UserId><LogonType>InteractiveToken</LogonType>`+
		`<RunLevel>LeastPrivilege</RunLevel></Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <RestartOnFailure><Interval>PT1M</Interval><Count>255</Count></RestartOnFailure>
  </Settings>
  <Actions Context="User">
    <Exec>
      <Command>"%s"</Command>
      <Arguments>%s</Arguments>
    </Exec>
  </Actions>
</Task>
`, marker, xmlText(user), xmlText(job.Program), xmlText(line)), nil
}

func encodeUTF16(text string) []byte {
	// What is not valid UTF-8 is replaced, so there is no error.
	data, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(text))
	return data
}
