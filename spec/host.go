package spec

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Host is the machine as loadout sees it. It is a value, so that the output
// for one OS can be tested on another.
type Host struct {
	// OS is a GOOS name.
	OS   string
	Home string
	// Env holds NAME=value pairs, as os.Environ gives them.
	Env []string
}

// ThisHost describes the running process. Home is empty where the environment
// names none.
func ThisHost() Host {
	home, _ := os.UserHomeDir()
	return Host{OS: runtime.GOOS, Home: home, Env: os.Environ()}
}

// LookupEnv returns a variable's value. The last pair of a name wins.
func (h Host) LookupEnv(name string) (string, bool) {
	for _, pair := range slices.Backward(h.Env) {
		key, value, _ := strings.Cut(pair, "=")
		if key == name || h.OS == "windows" && strings.EqualFold(key, name) {
			return value, true
		}
	}
	return "", false
}

// Getenv returns a variable's value, or "" where it is unset.
func (h Host) Getenv(name string) string {
	value, _ := h.LookupEnv(name)
	return value
}

// Without gives a host that lacks a variable.
func (h Host) Without(name string) Host {
	h.Env = slices.DeleteFunc(slices.Clone(h.Env), func(pair string) bool {
		_, found := Host{OS: h.OS, Env: []string{pair}}.LookupEnv(name)
		return found
	})
	return h
}

// With gives a host on which a variable has a value.
func (h Host) With(name, value string) Host {
	h = h.Without(name)
	h.Env = append(h.Env, name+"="+value)
	return h
}

// Path expands the start of a slash-separated path: ~ is the home folder, and
// ${NAME:-OTHER} is a variable's value, or OTHER where it is empty.
func (h Host) Path(path string) string {
	if inner, ok := strings.CutPrefix(path, "${"); ok {
		inner, rest, _ := strings.Cut(inner, "}")
		name, fallback, _ := strings.Cut(inner, ":-")
		path = cmp.Or(h.Getenv(name), fallback) + rest
	}
	if path == "~" || strings.HasPrefix(path, "~/") {
		path = h.Home + path[1:]
	}
	return filepath.FromSlash(path)
}

// ConfigDir holds the user manifest.
func (h Host) ConfigDir() string { return h.dir("XDG_CONFIG_HOME", ".config") }

// StateDir holds what loadout wrote and what the user approved.
func (h Host) StateDir() string { return h.dir("XDG_STATE_HOME", ".local/state") }

// DataDir holds what applied items need in order to run.
func (h Host) DataDir() string { return h.dir("XDG_DATA_HOME", ".local/share") }

// CacheDir holds what can be fetched or computed again.
func (h Host) CacheDir() string { return h.dir("XDG_CACHE_HOME", ".cache") }

// dir ignores a relative value, as the XDG specification asks.
func (h Host) dir(variable, fallback string) string {
	if base := h.Getenv(variable); filepath.IsAbs(base) {
		return filepath.Join(base, "loadout")
	}
	return filepath.Join(h.Home, fallback, "loadout")
}
