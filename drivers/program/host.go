package program

import (
	"os"
	"runtime"

	"github.com/loadout/loadout/spec"
)

// ThisHost describes the running process. Home is empty where the environment names none.
func ThisHost() spec.Host {
	home, _ := os.UserHomeDir()
	return spec.Host{OS: runtime.GOOS, Home: home, Env: os.Environ()}
}
