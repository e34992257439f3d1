package reconcile

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/program"
	"github.com/loadout/loadout/spec"
)

// surroundings answers a renderer's questions about the disk.
type surroundings struct {
	u *run
	*privacy
}

func (s *surroundings) Exists(path string) bool { return s.u.exists(path) }

// systemDirs is the PATH of an app that is started from the desktop.
var systemDirs = []string{"/usr/bin", "/bin", "/usr/sbin", "/sbin"}

// Anchor gives a server's program by its full path, and a script the PATH that
// finds its interpreter.
func (s *surroundings) Anchor(server spec.Server) (spec.Server, error) {
	line := server.CommandLine()
	if line == nil {
		return server, nil
	}
	name, _ := line[0].Text()
	if name == "" || strings.ContainsAny(name, `/\`) {
		return server, nil
	}
	path := s.u.program(name)
	if path == "" {
		return server, nil
	}
	server.Package, server.Command, server.Args = spec.Package{}, spec.Literal(path), line[1:]
	if ending := strings.ToLower(filepath.Ext(path)); s.u.Host.OS == "windows" && (ending == ".cmd" || ending == ".bat") {
		if slices.ContainsFunc(line, func(word spec.Value) bool { return strings.ContainsAny(string(word), `&|<>^%"$!`) }) {
			return server, errors.New("would start it through cmd.exe, which takes its arguments for commands")
		}
		server.Command, server.Args = "cmd", slices.Concat(spec.Literals("/c", "call", path), line[1:])
		return server, nil
	}
	if interpreter := s.u.interpreter(path); interpreter != "" && server.Env["PATH"] == "" {
		if dir := filepath.Dir(cmp.Or(s.u.program(interpreter), path)); !slices.Contains(systemDirs, dir) {
			dirs := slices.Compact(slices.Concat([]string{dir, filepath.Dir(path), "/opt/homebrew/bin", "/usr/local/bin"}, systemDirs))
			server = server.WithEnv("PATH", spec.Literal(strings.Join(dirs, ":")))
		}
	}
	return server, nil
}

// program finds a program, or gives "". Where the last apply found it is good
// for as long as it is there, so that a plan is the same from every shell.
func (u *run) program(name string) string {
	if path, looked := u.programs[name]; looked {
		return path
	}
	path := u.inventory.Programs[name]
	if path == "" || !u.exists(path) {
		path, _ = program.Find(u.Host, u.Dir, name)
	}
	if path == "" && name == "loadout" {
		path, _ = os.Executable()
	}
	if u.programs[name] = path; path == "" || !u.exists(path) {
		u.variables["PATH"] = true
		for _, dir := range filepath.SplitList(u.Host.Getenv("PATH")) {
			u.files.Version(filepath.Join(dir, name))
		}
	}
	return path
}

func (u *run) interpreter(path string) string {
	name, looked := u.interpreters[path]
	if !looked {
		u.files.Version(path) // The plan depends on the script's first line.
		name = program.Interpreter(path)
		u.interpreters[path] = name
	}
	return name
}

// absolute is the path of a slot, before links are followed.
func (r *Reconciler) absolute(path string) string {
	if spec.IsHostPath(path) {
		return filepath.Clean(r.Host.Path(path))
	}
	return filepath.Join(r.Dir, path)
}

// display is the inverse of absolute.
func (r *Reconciler) display(path string) string {
	if relative, err := filepath.Rel(r.Dir, path); err == nil && !r.User && disk.Inside(r.Dir, path) {
		return filepath.ToSlash(relative)
	}
	return r.Host.Short(path)
}

func (u *run) exists(path string) bool {
	_, err := u.files.Kind(u.realPath(path))
	return err == nil
}

// realPath is the path of a slot with links followed, as far as they can be.
func (u *run) realPath(path string) string {
	if resolved, err := u.files.Real(u.absolute(path)); err == nil {
		return resolved
	}
	return u.absolute(path)
}
