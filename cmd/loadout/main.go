// Command loadout keeps AI-agent apps set up as extensions.hcl declares.
package main

import (
	"os"
	"runtime/debug"

	"github.com/loadout/loadout/cmd/internal/cli"
	"github.com/loadout/loadout/drivers/program"
)

// version is set by the linker in a release.
var version string

// softMemory is where the collector stops letting the heap double, so that
// input within the limits stays under 1 GB. GOMEMLIMIT takes its place.
const softMemory = 600 << 20

func main() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softMemory)
	}
	program := cli.Program{Version: version, Host: program.ThisHost(), In: os.Stdin, Out: os.Stdout, Err: os.Stderr}
	os.Exit(program.Run(os.Args))
}
