//go:build unix

package main

import (
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/crypto/ssh"

	"github.com/loadout/loadout/drivers/sign"
	"github.com/loadout/loadout/drivers/source/gittest"
)

// manualPage is the code in one page of the manual.
type manualPage struct {
	path string
	// commands holds the shell lines that are still to run.
	commands  []string
	manifests []string
}

func readPage(t *testing.T, path string) *manualPage {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	page := &manualPage{path: path}
	for _, block := range regexp.MustCompile("(?s)```(\\w*)\n(.*?)```").FindAllStringSubmatch(string(data), -1) {
		switch language, code := block[1], block[2]; {
		case language == "hcl":
			page.manifests = append(page.manifests, code)
		case slices.Contains([]string{"sh", "bash", "shell", "console"}, language) || strings.HasPrefix(code, "loadout "):
			for line := range strings.Lines(strings.ReplaceAll(code, "\\\n", "")) {
				if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
					page.commands = append(page.commands, line)
				}
			}
		}
	}
	return page
}

// next takes the first shell line that has a text before its comment.
func (p *manualPage) next(ts *testscript.TestScript, text string) string {
	for i, line := range p.commands {
		if command, _, _ := strings.Cut(line, " #"); strings.Contains(command, text) {
			p.commands = slices.Delete(p.commands, i, i+1)
			return strings.Replace(line, "go run ./cmd/loadout", "loadout", 1)
		}
	}
	ts.Fatalf("%s has no further example with %q; make this script follow the page", p.path, text)
	return ""
}

// TestManual runs each shell line of README.md and docs/. A page's script, in
// testdata/manual, sets the scene, picks each line by a few of its words, and
// checks what it did. A line that its script leaves out fails the test.
func TestManual(t *testing.T) {
	paths, _ := filepath.Glob("../../docs/*.md")
	pages := map[string]*manualPage{}
	for _, path := range append(paths, "../../README.md") {
		name, page := strings.TrimSuffix(filepath.Base(path), ".md"), readPage(t, path)
		pages["script-"+name] = page
		if _, err := os.Stat("testdata/manual/" + name + ".txtar"); err != nil && page.commands != nil {
			t.Errorf("%s has examples, and no script to run them: %v", path, err)
		}
	}
	all := maps.Clone(commands)
	maps.Copy(all, manualCommands)
	testscript.Run(t, testscript.Params{Dir: "testdata/manual", Cmds: all, Setup: func(env *testscript.Env) error {
		t, page := env.T().(testing.TB), pages[filepath.Base(env.WorkDir)]
		if page == nil {
			return errors.New("the manual has no page with this script's name")
		}
		t.Cleanup(func() {
			if len(page.commands) > 0 && !t.Failed() && !t.Skipped() {
				t.Errorf("%s has examples that its script in testdata/manual does not run: %q", page.path, page.commands)
			}
		})
		env.Values[pageKey{}] = page
		env.Setenv("GIT_ALLOW_PROTOCOL", "http")
		return setUpScript(env)
	}})
}

type pageKey struct{}

func pageOf(ts *testscript.TestScript) *manualPage { return ts.Value(pageKey{}).(*manualPage) }

var manualCommands = map[string]func(*testscript.TestScript, bool, []string){
	// example TEXT [CODE] runs the page's next line with that text, which must end with that code, or with 0.
	"example": func(ts *testscript.TestScript, _ bool, args []string) {
		line := pageOf(ts).next(ts, args[0])
		ts.Logf("$ %s", line)
		commands["exits"](ts, false, []string{append(args[1:], "0")[0], "sh", "-c", line})
	},
	// lasting TEXT puts a line that does not end by itself in $LINE, for: exec sh -c $LINE &
	"lasting": func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Setenv("LINE", "exec "+pageOf(ts).next(ts, args[0]))
	},
	// unrun TEXT REASON passes over a line.
	"unrun": func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Logf("not run: %s: %s", pageOf(ts).next(ts, args[0]), args[1])
	},
	// manifest TEXT appends the page's first HCL block with that text to extensions.hcl.
	"manifest": func(ts *testscript.TestScript, _ bool, args []string) {
		page := pageOf(ts)
		i := slices.IndexFunc(page.manifests, func(code string) bool { return strings.Contains(code, args[0]) })
		if i < 0 {
			ts.Fatalf("%s has no HCL with %q", page.path, args[0])
		}
		write(ts, "extensions.hcl", ts.ReadFile("extensions.hcl")+page.manifests[i])
	},
	// await PROGRAM ARGS... runs a program until it succeeds, for what a lasting line does without telling us.
	"await": func(ts *testscript.TestScript, _ bool, args []string) {
		for tick, limit := time.Tick(20*time.Millisecond), time.After(giveUp); ts.Exec(args[0], args[1:]...) != nil; {
			select {
			case <-tick:
			case <-limit:
				ts.Fatalf("it never succeeded")
			}
		}
	},
	// keypair FILE makes an SSH key, and FILE.pub.
	"keypair": func(ts *testscript.TestScript, _ bool, args []string) {
		_, private, err := ed25519.GenerateKey(nil)
		ts.Check(err)
		block, err := ssh.MarshalPrivateKey(private, "")
		ts.Check(err)
		write(ts, args[0], string(pem.EncodeToMemory(block)))
		write(ts, args[0]+".pub", signerAt(ts, args[0]).Key().Line()+"\n")
	},
	// signtip NAME KEY signs the commit that publish has just made, as git commit -S does.
	"signtip": func(ts *testscript.TestScript, _ bool, args []string) {
		repo := gittest.Init(scriptT{ts}, filepath.Join(ts.Getenv("OUTSIDE"), "remotes", args[0]+".git"))
		commit := repo.Git("cat-file", "commit", "main") + "\n"
		signature, err := signerAt(ts, args[1]).Sign([]byte(commit), sign.Git)
		ts.Check(err)
		header := "\ngpgsig " + strings.ReplaceAll(strings.TrimSpace(string(signature)), "\n", "\n ")
		signed := repo.Pipe([]byte(strings.Replace(commit, "\n\n", header+"\n\n", 1)), "hash-object", "-t", "commit", "-w", "--stdin")
		repo.Git("update-ref", "refs/heads/main", signed)
	},
}

func signerAt(ts *testscript.TestScript, path string) *sign.Signer {
	signer, err := sign.Load(ts.MkAbs(path), nil)
	ts.Check(err)
	return signer
}
