package tidy

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/loadout/loadout/spec"
)

func pattern(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

func among(word, list string) bool { return strings.Contains(" "+list+" ", " "+word+" ") }

var (
	npmPackage  = pattern(`^((?:@[a-z0-9][\w.-]*/)?[a-z0-9][\w.-]*)(?:@([\w.^~+-]+))?$`)
	pypiPackage = pattern(`^([A-Za-z0-9][\w.-]*)(?:(?:@|==)(latest|\d[\w.+!]*))?$`)
	imageName   = pattern(`^[a-z0-9][\w./:@-]*$`)
)

// Source turns an npx, uvx or docker command line into a package, where that
// loses nothing. Any other server comes back as it is.
func Source(s spec.Server) spec.Server {
	if !s.Package.IsZero() || s.Command == "" {
		return s
	}
	line := s.CommandLine()
	if len(line) > 2 && line[0] == "cmd" && line[1] == "/c" {
		line = line[2:]
	}
	converted, ok := s, false
	converted.Command = ""
	switch line[0] {
	case "npx", "npx.cmd":
		ok = fromNpx(&converted, line[1:])
	case "uvx":
		ok = fromUvx(&converted, line[1:])
	case "docker":
		ok = len(line) > 1 && line[1] == "run" && fromDocker(&converted, line[2:])
	}
	if !ok {
		return s
	}
	if converted.Package.Version == "latest" {
		converted.Package.Version = ""
	}
	if len(converted.Args) == 0 {
		converted.Args = nil
	}
	return converted
}

// option is a flag with its value, and the words that spelt them.
type option struct {
	name  string
	value spec.Value
	words []spec.Value
}

// options reads the flags before the first operand. With a flag in neither
// list nobody can tell where that is, and rest is empty.
func options(line []spec.Value, bare, valued string) (found []option, rest []spec.Value) {
	for len(line) > 0 && strings.HasPrefix(string(line[0]), "-") {
		name, value, joined := strings.Cut(string(line[0]), "=")
		switch {
		case among(name, bare) && !joined, among(name, valued) && joined:
			found, line = append(found, option{name, spec.Value(value), line[:1]}), line[1:]
		case among(name, valued) && len(line) > 1:
			found, line = append(found, option{name, line[1], line[:2]}), line[2:]
		default:
			return nil, nil
		}
	}
	return found, line
}

func fromNpx(s *spec.Server, line []spec.Value) bool {
	flags, rest := options(line, "-y --yes -q --quiet --", "-p --package")
	if len(rest) == 0 {
		return false
	}
	name, bin, consents := rest[0], "", false
	for _, flag := range flags {
		if consents = consents || among(flag.name, "-y --yes"); flag.value != "" {
			if bin != "" || !npmPackage().MatchString(string(rest[0])) {
				return false
			}
			name, bin = flag.value, string(rest[0])
		}
	}
	match := npmPackage().FindStringSubmatch(string(name))
	// Without -y, a bare name may be a program of the project's own.
	if match == nil || !consents && !strings.Contains(string(name), "@") || strings.HasSuffix(match[1], ".tgz") {
		return false
	}
	s.Package, s.Args = spec.Package{Registry: spec.NPM, Name: match[1], Version: match[2], Bin: bin}, rest[1:]
	return true
}

func fromUvx(s *spec.Server, line []spec.Value) bool {
	flags, rest := options(line, "-q --quiet --isolated --native-tls --no-cache --refresh", "--from --with --python -p")
	if len(rest) == 0 {
		return false
	}
	p, name := spec.Package{Registry: spec.PyPI}, rest[0]
	for _, flag := range flags {
		if flag.name == "--from" {
			name, p.Bin = flag.value, string(rest[0])
		} else {
			p.RunnerArgs = append(p.RunnerArgs, flag.words...)
		}
	}
	match := pypiPackage().FindStringSubmatch(string(name))
	if match == nil || !pypiPackage().MatchString(cmp.Or(p.Bin, "any")) {
		return false
	}
	p.Name, p.Version = match[1], match[2]
	s.Package, s.Args = p, rest[1:]
	return true
}

func fromDocker(s *spec.Server, line []spec.Value) bool {
	flags, rest := options(line, "-i --interactive --rm --init --read-only",
		"-e --env --env-file -v --volume --mount --network --net -p --publish -u --user -w --workdir --platform --pull --name --add-host --entrypoint")
	if len(rest) == 0 || !imageName().MatchString(string(rest[0])) {
		return false
	}
	p, env := spec.Package{Registry: spec.OCI, Name: string(rest[0])}, map[string]spec.Value{}
	var interactive, removes bool
	for _, flag := range flags {
		name, value, assigns := strings.Cut(string(flag.value), "=")
		given, isGiven := s.Env[name]
		switch isEnv := among(flag.name, "-e --env") && spec.IsVariableName(name); {
		case among(flag.name, "-i --interactive"):
			interactive = true
		case flag.name == "--rm":
			removes = true
		// These would steer docker itself, were they in its environment.
		case isEnv && assigns && !among(name, "PATH HOME") && !strings.HasPrefix(name, "DOCKER_"):
			env[name] = spec.Value(value)
		case isEnv && !assigns && isGiven:
			env[name] = given
		default:
			p.RunnerArgs = append(p.RunnerArgs, flag.words...)
		}
	}
	// A package hands every variable to the container, and this one was for docker alone.
	if !interactive || !removes || slices.ContainsFunc(slices.Collect(maps.Keys(s.Env)), func(name string) bool { _, passed := env[name]; return !passed }) {
		return false
	}
	if s.Package, s.Args = p, rest[1:]; len(env) > 0 {
		s.Env = env
	}
	return true
}
