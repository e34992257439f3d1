package cli

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/spec"
)

// inDocs calls check with the first group of each match in the manual, and fails if there is none.
func inDocs(t *testing.T, pattern string, check func(page, text string)) {
	pages, _ := filepath.Glob("../../../docs/*.md")
	found := false
	for _, page := range append(pages, "../../../README.md") {
		data, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(data), -1) {
			found = true
			check(page, match[1])
		}
	}
	if !found {
		t.Fatalf("nothing matches %s", pattern)
	}
}

func TestDocumentedCommandLinesParse(t *testing.T) {
	check := func(page, line string) {
		program, ran := new(session).app(), false
		program.Writer, program.ErrWriter = io.Discard, io.Discard
		var disarm func([]*cli.Command)
		disarm = func(commands []*cli.Command) {
			for _, command := range commands {
				disarm(command.Subcommands)
				command.Action = func(*cli.Context) error { ran = true; return nil }
			}
		}
		disarm(program.Commands)
		args, err := arrange(program, strings.Fields(line))
		if err == nil {
			err = program.Run(args)
		}
		if err != nil || !ran && !strings.HasPrefix(line, "loadout --") {
			t.Errorf("%s: %s: %v", page, line, err)
		}
	}
	inDocs(t, "`(loadout [^`]+)`", check)
	inDocs(t, "(?s)```sh\n(.*?)```", func(page, script string) {
		for _, line := range regexp.MustCompile(`(?m)^loadout [^#|\n]+`).FindAllString(script, -1) {
			check(page, line)
		}
	})
}

func TestDocumentedManifestsDecode(t *testing.T) {
	inDocs(t, "(?s)```hcl\n(.*?)```", func(page, text string) {
		if strings.HasPrefix(text, "# "+spec.LocalFile) {
			return // It overrides a manifest that the page does not show.
		}
		if !regexp.MustCompile(`(?m)^apps +=`).MatchString(text) {
			text += `apps = ["codex"]`
		}
		documents := []spec.Document{{Name: spec.ManifestFile, Data: []byte(text)}}
		_, asProject := spec.Decode(spec.Project, documents, app.Builtin.Names())
		if _, asUser := spec.Decode(spec.User, documents, app.Builtin.Names()); asProject != nil && asUser != nil {
			t.Errorf("%s: %v\n%s", page, asProject, text)
		}
	})
}

func TestDocumentedLinksLeadToFiles(t *testing.T) {
	inDocs(t, `\]\(([^):#]+)[)#]`, func(page, link string) {
		if _, err := os.Stat(filepath.Join(filepath.Dir(page), link)); err != nil {
			t.Errorf("%s: %v", page, err)
		}
	})
}
