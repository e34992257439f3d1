package paste

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/runner"
	"github.com/loadout/loadout/spec"
)

// detectScript reads one command, or several that each add a server to an app.
func detectScript(text string) (Found, error) {
	var split splitter
	commands, err := split.commands(text)
	if err != nil {
		return Found{}, err
	}
	var all Found
	env, onlyAdds := map[string]spec.Value{}, true
	for _, words := range commands {
		words = unwrap(words, env)
		if len(words) == 0 {
			continue
		}
		found, isAdd, err := detectCommand(words, maps.Clone(env))
		onlyAdds = onlyAdds && isAdd
		switch {
		case all.Form != "" && !onlyAdds:
			return Found{}, errors.New("the input has several commands; paste the one that starts or adds the server")
		case err != nil:
			return Found{}, err
		}
		found.Servers, found.Notes = append(all.Servers, found.Servers...), append(all.Notes, found.Notes...)
		all = found
	}
	if all.Form == "" {
		return Found{}, errors.New("the input has no command; paste the line that starts the server too")
	}
	all.Notes = append(all.Notes, split.notes...)
	return all, nil
}

// unwrap moves leading assignments to env, and drops env and cmd /c.
func unwrap(words []spec.Value, env map[string]spec.Value) []spec.Value {
	for len(words) > 0 {
		name, value, assigns := strings.Cut(string(words[0]), "=")
		switch {
		case assigns && spec.IsVariableName(name):
			env[name], words = spec.Value(value), words[1:]
		case len(words) > 1 && programName(words[0]) == "env" && !strings.HasPrefix(string(words[1]), "-"):
			words = words[1:]
		case len(words) > 2 && programName(words[0]) == "cmd" && strings.EqualFold(string(words[1]), "/c"):
			words = words[2:]
		default:
			return words
		}
	}
	return nil
}

func programName(word spec.Value) string { return runner.Name(string(word)) }

// detectCommand reads one command. isAdd says that it adds a server to an app.
func detectCommand(words []spec.Value, env map[string]spec.Value) (found Found, isAdd bool, err error) {
	name := programName(words[0])
	follows := func(next ...spec.Value) bool {
		return len(words) > len(next) && slices.Equal(words[1:1+len(next)], next)
	}
	switch {
	case follows("mcp", "add") || follows("mcp", "add-json"):
		found, err = appAdd(name, words[2] == "add-json", words[3:])
		return found, true, err
	case follows("--add-mcp"):
		found, err = jsonArgument(name+" --add-mcp", "", words[2:])
		return found, true, err
	case name == "git" && follows("clone"):
		found, err = gitClone(words[2:])
		return found, false, err
	}
	if rest, ok := skillsAdd(words); ok {
		found, err = skillsSource(rest)
		return found, false, err
	}
	if from, ok := installers[name]; ok && (follows("install") || follows("i") || follows("add") || follows("pull")) {
		found, err = installed(from, words[2:])
		return found, false, err
	}
	isSmithery := func(word spec.Value) bool { return strings.HasPrefix(string(word), "@smithery/cli") }
	if slices.ContainsFunc(words, isSmithery) && slices.Contains(words, "install") {
		return Found{}, false, errors.New("this runs an installer, not a server; paste the server's own command line or JSON")
	}
	if text, literal := words[0].Text(); literal && (text == "" || strings.HasPrefix(text, "-")) {
		return Found{}, false, errors.New("the command line starts with no program; paste the whole line")
	} else if spec.HasAnyPrefix(string(words[0]), "http://", "https://") {
		if len(words) > 1 {
			return Found{}, false, errors.New("a URL takes no arguments; paste it alone, or for headers paste the server's JSON")
		} else if !literal {
			found, err = oneServer("the URL of a remote server", remote(words[0]))
			return found, false, err
		}
	}
	if text, literal := words[0].Text(); literal && len(words) == 1 && len(env) == 0 {
		found, err = detectWord(text)
		return found, false, err
	}
	server := spec.Server{Command: words[0], Args: words[1:]}
	if len(env) > 0 {
		server.Env = env
	}
	found, err = oneServer("a command line", server)
	return found, false, err
}

var installers = map[string]spec.Registry{
	"npm": spec.NPM, "pnpm": spec.NPM, "pip": spec.PyPI, "pip3": spec.PyPI, "pipx": spec.PyPI, "docker": spec.OCI,
}

// installed reads the package of a line such as npm install -g NAME.
func installed(from spec.Registry, words []spec.Value) (Found, error) {
	isFlag := func(word spec.Value) bool { return strings.HasPrefix(string(word), "-") }
	names := slices.DeleteFunc(slices.Clone(words), isFlag)
	if len(names) != 1 {
		return Found{}, errors.New("this installs several packages or none; paste the command that starts the server")
	}
	return packaged(from, names[0].String())
}

func gitClone(words []spec.Value) (Found, error) {
	known := options{"-b": ref, "--branch": ref, "--depth": ignoredValue, "--recursive": ignored}
	line, err := readOptions("git clone", words, known, -1)
	if err != nil {
		return Found{}, err
	}
	found, err := placeOf(line)
	if err == nil && line.last(ref) != "" {
		found.Place.Source.Ref = line.last(ref)
	}
	return found, err
}

// skillsAdd gives what follows npx skills add.
func skillsAdd(words []spec.Value) (rest []spec.Value, ok bool) {
	rest = words
	if runner.RegistryOf(string(words[0])) == spec.NPM {
		own, _ := runner.OwnWords(words)
		rest = words[own:]
	}
	if len(rest) < 2 || rest[1] != "add" || rest[0] != "skills" && !strings.HasPrefix(string(rest[0]), "skills@") {
		return nil, false
	}
	return rest[2:], true
}

func skillsSource(words []spec.Value) (Found, error) {
	line, err := readOptions("skills add", words, options{
		"-s": skill, "--skill": skill, "--all": every, "-a": ignoredValue, "--agent": ignoredValue,
		"-g": global, "--global": global, "-y": ignored, "--yes": ignored, "--copy": ignored,
	}, -1)
	if err != nil {
		return Found{}, err
	}
	found, err := placeOf(line)
	if err != nil {
		return Found{}, err
	}
	found.Place.Skills = append(found.Place.Skills, line.values[skill]...)
	if line.values[every] != nil {
		found.Place.Skills = []string{"*"}
	}
	if line.values[global] != nil {
		found.Notes = append(found.Notes, userScope)
	}
	return found, nil
}

// placeOf reads a command's first operand as a repository or a path.
func placeOf(line commandLine) (Found, error) {
	if len(line.operands) > 0 && line.operands[0] != "" {
		address := line.operands[0].String()
		found, err := detectWord(address)
		if err == nil && found.Place == nil {
			found, err = repository(address)
		}
		return found, err
	}
	return Found{}, errors.New("the command names no repository; paste the whole line")
}
