package main

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/loadout/loadout/catalog/registry/registrytest"
	"github.com/loadout/loadout/drivers/mcp/mcptest"
)

func TestMain(m *testing.M) {
	mcptest.Init()
	testscript.Main(m, map[string]func(){"loadout": main, "mcptest": mcptest.Main, "browser": browser})
}

// TestScripts runs each script in a project folder, $WORK, whose home and git
// remotes lie outside it.
func TestScripts(t *testing.T) {
	examples, err := filepath.Abs("../../examples")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                "testdata",
		RequireUniqueNames: true,
		Cmds:               commands,
		Setup: func(env *testscript.Env) error {
			outside, err := filepath.EvalSymlinks(t.TempDir())
			if err != nil {
				return err
			}
			home := filepath.Join(outside, "home")
			env.Vars = append(env.Vars,
				"HOME="+home, "USERPROFILE="+home, "OUTSIDE="+outside, "EXAMPLES="+examples, "GORACE=atexit_sleep_ms=0",
				"GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
				"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com")
			env.Values[snapshotsKey{}] = map[string]snapshot{}
			env.Values[registryKey{}] = sync.OnceValue(func() *registrytest.Server { return registrytest.Serve(t) })
			env.Values[issuerKey{}] = new(issuerState)
			return os.Mkdir(home, 0o700)
		},
	})
}
