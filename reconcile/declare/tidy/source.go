package tidy

import (
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/runner"
	"github.com/loadout/loadout/spec"
)

func among(word, list string) bool { return strings.Contains(" "+list+" ", " "+word+" ") }

// These patterns match the packages that a source attribute can name.
var (
	npmPackage  = spec.LazyPattern(`^(@[a-z0-9][\w.-]*/)?[a-z0-9][\w.-]*(@[\w.^~+-]+)?$`)
	pypiPackage = spec.LazyPattern(`^[A-Za-z0-9][\w.-]*((@|==)(latest|\d[\w.+!]*))?$`)
	imageName   = spec.LazyPattern(`^[a-z0-9][\w./:@-]*$`)
)

// The flags that a package can stand for. A line with any other stays a command.
const (
	npxFlags    = "-y --yes -q --quiet -- -p --package"
	uvxFlags    = "-q --quiet --isolated --native-tls --no-cache --refresh --from --with --python -p"
	dockerFlags = "-i --interactive --rm --init --read-only -e --env --env-file -v --volume --mount --network --net " +
		"-p --publish -u --user -w --workdir --platform --pull --name --add-host --entrypoint"
)

type runnerLine = runner.Line[spec.Value]

// Source turns an npx, uvx or docker command line into a package, where that
// loses nothing. Any other server comes back as it is.
func Source(s spec.Server) spec.Server {
	if !s.Package.IsZero() || s.Command == "" {
		return s
	}
	words := s.CommandLine()
	if len(words) > 2 && words[0] == "cmd" && words[1] == "/c" {
		words = words[2:]
	}
	line, _ := runner.Parse(words)
	if len(line.Operands) == 0 {
		return s
	}
	converted, ok := s, false
	switch words[0] {
	case "npx", "npx.cmd":
		ok = hasOnly(line, npxFlags) && fromNpx(&converted, line)
	case "uvx":
		ok = hasOnly(line, uvxFlags) && fromUvx(&converted, line)
	case "docker":
		ok = words[1] == "run" && hasOnly(line, dockerFlags) && fromDocker(&converted, line)
	}
	if !ok {
		return s
	}
	if converted.Package.Version == "latest" {
		converted.Package.Version = ""
	}
	converted.Command, converted.Args = "", nil
	if len(line.Operands) > 1 {
		converted.Args = line.Operands[1:]
	}
	return converted
}

func hasOnly(line runnerLine, flags string) bool {
	return !slices.ContainsFunc(line.Flags, func(flag runner.Flag[spec.Value]) bool {
		return !flag.Known || !among(flag.Name, flags)
	})
}

func fromNpx(s *spec.Server, line runnerLine) bool {
	first := string(line.Operands[0])
	name, bin, consents := first, "", false
	for _, flag := range line.Flags {
		consents = consents || among(flag.Name, "-y --yes")
		if flag.Value != "" {
			if bin != "" || !npmPackage().MatchString(first) {
				return false
			}
			name, bin = string(flag.Value), first
		}
	}
	s.Package = runner.SplitPackage(spec.NPM, name)
	s.Package.Bin = bin
	// Without -y, a bare name may be a program of the project's own.
	isDownload := consents || strings.Contains(name, "@")
	return isDownload && npmPackage().MatchString(name) && !strings.HasSuffix(s.Package.Name, ".tgz")
}

func fromUvx(s *spec.Server, line runnerLine) bool {
	name, bin := string(line.Operands[0]), ""
	var runnerArgs []spec.Value
	for _, flag := range line.Flags {
		if flag.Name == "--from" {
			name, bin = string(flag.Value), string(line.Operands[0])
		} else {
			runnerArgs = append(runnerArgs, flag.Words...)
		}
	}
	s.Package = runner.SplitPackage(spec.PyPI, name)
	s.Package.Bin, s.Package.RunnerArgs = bin, runnerArgs
	return pypiPackage().MatchString(name) && (bin == "" || pypiPackage().MatchString(bin))
}

func fromDocker(s *spec.Server, line runnerLine) bool {
	s.Package = runner.SplitPackage(spec.OCI, string(line.Operands[0]))
	env := map[string]spec.Value{}
	var interactive, removes bool
	for _, flag := range line.Flags {
		name, value, assigns := strings.Cut(string(flag.Value), "=")
		given, isGiven := s.Env[name]
		switch isEnv := among(flag.Name, "-e --env") && spec.IsVariableName(name); {
		case among(flag.Name, "-i --interactive"):
			interactive = true
		case flag.Name == "--rm":
			removes = true
		// PATH, HOME and DOCKER_* stay flags, since in env they would steer docker itself.
		case isEnv && assigns && !among(name, "PATH HOME") && !strings.HasPrefix(name, "DOCKER_"):
			env[name] = spec.Value(value)
		case isEnv && !assigns && isGiven:
			env[name] = given
		default:
			s.Package.RunnerArgs = append(s.Package.RunnerArgs, flag.Words...)
		}
	}
	for name := range s.Env {
		// A package hands every variable to the container, and this one was for docker alone.
		if _, passed := env[name]; !passed {
			return false
		}
	}
	if len(env) > 0 {
		s.Env = env
	}
	return interactive && removes && imageName().MatchString(s.Package.Name)
}
