// Command loadout keeps AI-agent apps set up as extensions.hcl declares.
package main

import (
	"os"

	"github.com/loadout/loadout/cmd/internal/cli"
	"github.com/loadout/loadout/spec"
)

// version is set by the linker in a release.
var version string

func main() {
	program := cli.Program{Version: version, Host: spec.ThisHost(), In: os.Stdin, Out: os.Stdout, Err: os.Stderr}
	os.Exit(program.Run(os.Args))
}
