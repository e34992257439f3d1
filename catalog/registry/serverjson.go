package registry

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/loadout/loadout/spec"
)

// serverJSON is the MCP Registry's description of a server.
type serverJSON struct {
	Name, Description, Version string
	Packages                   []packageJSON
	Remotes                    []remoteJSON
}

type packageJSON struct {
	RegistryType                                             spec.Registry
	Identifier, Version, RegistryBaseURL                     string
	Transport                                                struct{ Type string }
	RuntimeArguments, PackageArguments, EnvironmentVariables []input
}

type remoteJSON struct {
	Type, URL string
	Headers   []input
	Variables map[string]input
}

// readServerJSON takes the first way to reach the server that works: npm, PyPI,
// an image, and then a remote.
func readServerJSON(data []byte) Entry {
	var s serverJSON
	err := json.Unmarshal(data, &s)
	entry := Entry{
		Name: s.Name, Label: label(s.Name), Kind: spec.KindServer, Version: brief(s.Version),
		Listing: spec.Listing{Summary: brief(s.Description)},
	}
	if err != nil || s.Version == "" {
		entry.Fault = errors.New("its server.json does not follow the schema; tell its maintainer")
		return entry
	}
	var obstacles []string
	try := func(convert func(*filler) (spec.Server, error)) {
		if entry.Server != nil {
			return
		}
		f := &filler{prefix: entry.Label}
		server, err := convert(f)
		if err == nil {
			entry.Server, err = checkServer(server)
		}
		if err != nil {
			obstacles = append(obstacles, brief(err.Error()))
		} else if f.optional != nil {
			entry.Notes = []string{"It also takes, if you set them in its block: " + brief(strings.Join(f.optional, ", ")) + "."}
		}
	}
	order := []spec.Registry{spec.OCI, spec.PyPI, spec.NPM}
	slices.SortStableFunc(s.Packages, func(a, b packageJSON) int {
		return slices.Index(order, b.RegistryType) - slices.Index(order, a.RegistryType)
	})
	for _, p := range s.Packages {
		try(p.server)
	}
	if entry.Server != nil && len(s.Remotes) > 0 {
		entry.Notes = append(entry.Notes, "It is also hosted at "+brief(s.Remotes[0].URL)+", which you can add instead.")
	}
	for _, remote := range s.Remotes {
		try(remote.server)
	}
	if entry.Server == nil {
		entry.Fault = fmt.Errorf(
			"loadout cannot start or dial it: %s. Follow its own instructions, and declare it with command or url",
			cmp.Or(strings.Join(obstacles, "; "), "it lists no package and no remote"))
	}
	return entry
}

// label gives foo for io.github.someone/foo-mcp-server and for com.foo/mcp.
func label(name string) string {
	namespace, own, _ := strings.Cut(strings.ToLower(name), "/")
	for _, text := range []string{own, namespace[strings.LastIndex(namespace, ".")+1:]} {
		kept := slices.DeleteFunc(words(text), func(word string) bool { return word == "mcp" || word == "server" })
		if name := strings.Join(kept, "-"); spec.KindServer.CheckName(name) == nil {
			return name
		}
	}
	return "server"
}

func (r remoteJSON) server(f *filler) (spec.Server, error) {
	server := spec.Server{Headers: map[string]spec.Value{}}
	switch r.Type {
	case "sse":
		server.Transport = spec.SSE
	case "streamable-http", "http":
	default:
		return server, fmt.Errorf("a remote of type %q is not supported", r.Type)
	}
	server.URL, _ = f.value(input{Value: scalar(r.URL), Variables: r.Variables, IsRequired: true}, f.variable("url"))
	for _, header := range r.Headers {
		if value, ok := f.value(header, f.variable(header.Name)); ok {
			server.Headers[header.Name] = value
		}
	}
	return server, nil
}

func (p packageJSON) server(f *filler) (server spec.Server, err error) {
	if server.Package, err = p.locate(); err != nil {
		return server, err
	}
	if p.Transport.Type != "stdio" && p.Transport.Type != "" {
		return server, fmt.Errorf("its %s package listens on a port and does not speak stdio", p.RegistryType)
	}
	for _, variable := range p.EnvironmentVariables {
		if value, ok := f.value(variable, variable.Name); ok {
			server = server.WithEnv(variable.Name, value)
		}
	}
	runtime := f.arguments(slices.DeleteFunc(slices.Clone(p.RuntimeArguments), p.implies))
	if p.RegistryType == spec.OCI {
		forDocker(&server, runtime)
	} else {
		p.forRunner(&server, runtime)
	}
	server.Args = slices.Concat(server.Args, slices.Concat(f.arguments(p.PackageArguments)...))
	return server, nil
}

func (p packageJSON) locate() (spec.Package, error) {
	located := spec.Package{Registry: p.RegistryType, Name: p.Identifier, Version: p.Version}
	var host string
	if base, err := url.Parse(p.RegistryBaseURL); err == nil {
		host = cmp.Or(base.Host, base.Path)
	}
	switch p.RegistryType {
	case spec.NPM, spec.PyPI:
		// The same name in the user's registry could be anyone's package.
		if p.RegistryBaseURL != "" && !slices.Contains([]string{"registry.npmjs.org", "pypi.org"}, host) {
			return located, fmt.Errorf("its %s package is in a registry of its own, %s", p.RegistryType, host)
		}
		if located.Version == "latest" {
			located.Version = ""
		}
	case spec.OCI:
		if first, _, _ := strings.Cut(p.Identifier, "/"); host != "" && !strings.Contains(first, ".") {
			located.Name = host + "/" + located.Name
		}
		located.Version = ""
		if p.Version != "" && !strings.ContainsAny(path.Base(p.Identifier), ":@") {
			located.Name += ":" + p.Version
		}
	default:
		return located, fmt.Errorf("a package of type %q is not supported, only npm, pypi and oci", p.RegistryType)
	}
	return located, nil
}

// implies reports whether a runtime argument is one that the command line has anyway.
func (p packageJSON) implies(argument input) bool {
	word := cmp.Or(argument.Name, string(argument.Value), string(argument.Default))
	if p.RegistryType == spec.OCI {
		return slices.Contains([]string{"run", "-i", "-it", "--interactive", "--rm"}, word) || p.isNamedBy(word)
	}
	return word == "-y" || word == "--yes"
}

// isNamedBy reports whether a word is the package, with or without a version.
func (p packageJSON) isNamedBy(word string) bool {
	rest, ok := strings.CutPrefix(word, p.Identifier)
	return ok && (rest == "" || strings.ContainsAny(rest[:1], "@=:["))
}

// forDocker moves -e into the environment, which keeps a secret off the command line.
func forDocker(server *spec.Server, arguments [][]spec.Value) {
	for _, argument := range arguments {
		if len(argument) != 2 || argument[0] != "-e" && argument[0] != "--env" {
			server.Package.RunnerArgs = append(server.Package.RunnerArgs, argument...)
		} else if name, value, set := strings.Cut(string(argument[1]), "="); set && spec.IsVariableName(name) {
			*server = server.WithEnv(name, spec.Value(value))
		} else if !spec.IsVariableName(name) {
			server.Package.RunnerArgs = append(server.Package.RunnerArgs, argument...)
		} else if _, known := server.Env[name]; !known {
			*server = server.WithEnv(name, spec.Ref(spec.Env, name))
		}
	}
}

// forRunner sorts out the arguments of npx or uvx. Publishers often list the server's own among them.
func (p packageJSON) forRunner(server *spec.Server, arguments [][]spec.Value) {
	ofUV := []spec.Value{"--python", "--with", "--prerelease", "--isolated", "--no-cache", "--refresh", "--native-tls"}
	// After --from PACKAGE, the next word is the program.
	awaitsBin := false
	for _, argument := range arguments {
		first, last := argument[0].String(), argument[len(argument)-1].String()
		switch {
		case slices.Contains([]string{"--from", "--package", "-p"}, first) && (len(argument) == 1 || p.isNamedBy(last)):
			awaitsBin = true
			if strings.HasPrefix(last, p.Identifier+"[") {
				server.Package.Name = last[:strings.Index(last, "]")+1]
			}
		case p.RegistryType == spec.PyPI && slices.Contains(ofUV, argument[0]):
			server.Package.RunnerArgs = append(server.Package.RunnerArgs, argument...)
		case len(argument) == 1 && p.isNamedBy(first):
		case awaitsBin && len(argument) == 1 && !strings.HasPrefix(first, "-"):
			server.Package.Bin, awaitsBin = first, false
		default:
			server.Args = append(server.Args, argument...)
		}
	}
}
