//go:build npm

package registry

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/loadout/loadout/catalog/registry/registrytest"
	"github.com/loadout/loadout/drivers/npm"
	"github.com/loadout/loadout/spec"
)

// These tests put the real npm in front of registrytest, which drivers/npm may not import.

var greeter = spec.Package{Registry: spec.NPM, Name: "@team/greeter", Version: "1.0.0"}

// publishGreeter publishes a program that prints a word from a dependency, and whether its install script ran.
func publishGreeter(t *testing.T, script string) (*registrytest.Server, spec.Host) {
	server := registrytest.Serve(t)
	server.PublishNPM(registrytest.Package{
		Name: "word", Version: "2.0.0", Files: map[string]string{"index.js": `module.exports = "hello"`},
	},
		registrytest.Package{
			Name: greeter.Name, Version: greeter.Version,
			Bin: map[string]string{"greet": "main.js"}, Dependencies: map[string]string{"word": "^2"},
			Scripts: map[string]string{"postinstall": "node build.js"},
			Files: map[string]string{
				"main.js":  `console.log(require("word"), require("fs").existsSync(__dirname + "/built"))`,
				"build.js": `require("fs").writeFileSync("built", "");` + script,
			},
		})
	return server, npmHost(t, server)
}

func npmHost(t *testing.T, server *registrytest.Server) spec.Host {
	host := hostFor(t, server)
	host.Env = append(host.Env, "HOME="+host.Home, "PATH="+os.Getenv("PATH"), "npm_config_update_notifier=false")
	return host
}

func installAndRun(t *testing.T, host spec.Host, p spec.Package, want string) {
	var log strings.Builder
	command, err := npm.Install(t.Context(), host, p, &log)
	if err != nil {
		t.Errorf("%v\n%s", err, &log)
		return
	}
	if out, err := exec.Command(command[0], command[1:]...).CombinedOutput(); strings.TrimSpace(string(out)) != want {
		t.Errorf("%v printed %q (%v), want %q", command, out, err, want)
	}
}

func TestScriptsRunOnlyWhereAllowed(t *testing.T) {
	_, host := publishGreeter(t, "")
	write(t, filepath.Join(host.Home, ".npmrc"), "ignore-scripts=false\nglobal=true\n")
	withScripts := greeter
	withScripts.InstallScripts = true
	installAndRun(t, host, withScripts, "hello true")
	installAndRun(t, host, greeter, "hello false")
}

func TestManyCallersInstallOnce(t *testing.T) {
	_, host := publishGreeter(t, `require("fs").appendFileSync(process.env.HOME + "/installs", "x")`)
	p := greeter
	p.InstallScripts = true
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() { installAndRun(t, host, p, "hello true") })
	}
	callers.Wait()
	if marks, err := os.ReadFile(filepath.Join(host.Home, "installs")); len(marks) != 1 {
		t.Errorf("installed %d times (%v)", len(marks), err)
	}
}

func TestAnEnclosingProjectHasNoSay(t *testing.T) {
	server, host := publishGreeter(t, "")
	server.RequireToken(token)
	write(t, filepath.Join(host.Home, ".npmrc"), strings.TrimPrefix(server.URL, "http:")+"/:_authToken="+token)
	project, theirs := t.TempDir(), registrytest.Serve(t)
	write(t, filepath.Join(project, "package.json"),
		`{"workspaces": ["loadout/npm/*/*/*"], "overrides": {"word": "9.9.9"}}`)
	write(t, filepath.Join(project, ".npmrc"), "@team:registry="+theirs.URL)
	t.Chdir(project)
	host.Env = append(host.Env, "XDG_DATA_HOME="+project, "npm_config_local_prefix="+project)
	installAndRun(t, host, greeter, "hello false")
	if _, err := os.Stat(filepath.Join(project, "node_modules")); err == nil || len(theirs.Requests()) > 0 {
		t.Errorf("the project got node_modules, or its registry the requests %q", theirs.Requests())
	}
}

func TestAnInterruptedInstallDoesNotCount(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	// The install script's first request interrupts the install, and is never answered.
	signal := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if ctx.Err() == nil {
			interrupt()
			<-r.Context().Done()
		}
	}))
	defer signal.Close()
	_, host := publishGreeter(t, fmt.Sprintf(
		`fetch(%q).then(() => require("fs").appendFileSync(process.env.HOME + "/finished", "x"))`, signal.URL))
	p := greeter
	p.InstallScripts = true
	if command, err := npm.Install(ctx, host, p, nil); err == nil {
		t.Fatalf("an interrupted install gave %q", command)
	}
	installAndRun(t, host, p, "hello true")
	if marks, err := os.ReadFile(filepath.Join(host.Home, "finished")); len(marks) != 1 {
		t.Errorf("the script finished %d times (%v)", len(marks), err)
	}
}

func TestAFailedInstallNamesTheCause(t *testing.T) {
	server, host := publishGreeter(t, "")
	missing := greeter
	missing.Version = "3.0.0"
	if _, err := npm.Install(t.Context(), host, missing, nil); !strings.Contains(fmt.Sprint(err), "(ETARGET)") {
		t.Error(err)
	}
	server.RequireToken(token)
	if _, err := npm.Install(t.Context(), host, greeter, nil); !strings.Contains(fmt.Sprint(err), "npm login") {
		t.Error(err)
	}
}

func TestNpmPicksTheSame(t *testing.T) {
	host := npmHost(t, publishHistory(t))
	project := t.TempDir()
	var dependencies []string
	for i, c := range npmPicks {
		if c.want != "" {
			dependencies = append(dependencies, fmt.Sprintf(`"case%d": "npm:history@%s"`, i, c.wanted))
		}
	}
	write(t, filepath.Join(project, "package.json"), `{"dependencies": {`+strings.Join(dependencies, ",")+`}}`)
	cmd := exec.Command("npm", "install", "--no-audit", "--no-fund")
	cmd.Dir, cmd.Env = project, slices.Clone(host.Env)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for i, c := range npmPicks {
		manifest, _ := os.ReadFile(filepath.Join(project, "node_modules", fmt.Sprint("case", i), "package.json"))
		if c.want != "" && !strings.Contains(string(manifest), `"`+c.want+`"`) {
			t.Errorf("for %q npm installs %s, and the table says %s", c.wanted, manifest, c.want)
		}
	}
}
