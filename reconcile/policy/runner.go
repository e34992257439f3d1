package policy

import (
	"slices"
	"strings"

	"github.com/loadout/loadout/spec"
)

// The flags that take a value, which must not be mistaken for the package.
const (
	npmValued = "--registry --cache --prefix --userconfig --loglevel --node-options -w --workspace -c --call -C --dir --filter"
	uvValued  = "--python -p --index --index-url -i --default-index --extra-index-url --find-links -f --directory --project --cache-dir --config-file " +
		"--constraints -c --overrides --env-file --with-requirements --with-editable --prerelease --exclude-newer --refresh-package --color --pip-args"
	dockerBare = "--rm --interactive --tty --detach --init --privileged --read-only --quiet --publish-all --no-healthcheck --oom-kill-disable --sig-proxy"
)

// packagesOf lists what a package runner would download, and nothing for any other program.
func packagesOf(program string, args []string) []fetched {
	after := func(words string) ([]string, bool) {
		i := slices.IndexFunc(args, func(arg string) bool { return among(arg, words) })
		return args[i+1:], i >= 0
	}
	rest, runs := args, true
	switch program {
	case "npm", "pnpm", "yarn", "bun":
		if program == "npm" || program == "bun" {
			rest, runs = after("exec x")
		} else {
			rest, runs = after("dlx")
		}
		fallthrough
	case "npx", "pnpx", "bunx":
		if runs {
			return each(named(rest, npmValued, "-p --package"), npmPackage)
		}
	case "uv", "pipx":
		rest, runs = after("run")
		runs = runs && (program == "pipx" || slices.Contains(args, "tool"))
		fallthrough
	case "uvx":
		if extras, _ := options(rest, uvValued+" --from --spec", "--with -w"); runs {
			return each(append(named(rest, uvValued+" --with -w", "--from --spec"), strings.FieldsFunc(strings.Join(extras, ","), isComma)...), pythonPackage)
		}
	case "docker", "podman", "nerdctl":
		if rest, runs = after("run"); runs {
			return image(rest)
		}
	}
	return nil
}

func isComma(c rune) bool { return c == ',' }

// named gives the packages that flags name, or else the first operand.
func named(args []string, valued, flags string) []string {
	values, rest := options(args, valued, flags)
	if values != nil {
		return values
	}
	return rest[:min(1, len(rest))]
}

func each(words []string, read func(string) fetched) (list []fetched) {
	for _, word := range words {
		if (spec.Source{Location: word}).Scheme() != spec.Local {
			list = append(list, read(word))
		}
	}
	return list
}

func published(registry spec.Registry, name, version string) fetched {
	p := spec.Package{Registry: registry, Name: name, Version: version}
	return fetched{origin: originOf(spec.Source{Location: p.Source(), Version: version}), exact: isExact(p)}
}

func repository(location, ref string) fetched {
	return fetched{origin: parseOrigin(location), exact: howToPin(spec.Source{Location: "github:a/b", Ref: ref}) == ""}
}

func npmPackage(word string) fetched {
	if _, aliased, ok := strings.Cut(word, "npm:"); ok {
		word = aliased
	}
	name, version := word, ""
	if i := strings.Index(word[min(1, len(word)):], "@") + 1; i > 0 && !strings.Contains(word[:i], ":") && word[:i] != "git" {
		name, version = word[:i], word[i+1:]
	}
	if strings.ContainsAny(version, ":/") {
		name = version
	}
	switch location, ref, _ := strings.Cut(name, "#"); {
	case strings.Contains(location, ":"):
		return repository(location, ref)
	case strings.Contains(location, "/") && location[0] != '@':
		return repository("github:"+location, ref)
	}
	return published(spec.NPM, name, version)
}

func pythonPackage(word string) fetched {
	if end := strings.Index(word, "://"); end > 0 {
		location, ref := word[strings.LastIndexAny(word[:end], "@ ")+1:], ""
		if i := strings.LastIndex(location, "@"); i > strings.LastIndex(location, "/") {
			location, ref = location[:i], location[i+1:]
		}
		return repository(location, ref)
	}
	name, version := word, ""
	if i := strings.IndexAny(word, "[@=<>~! "); i >= 0 {
		name = word[:i]
	}
	if _, exact, ok := strings.Cut(strings.Replace(word, "==", "@", 1), "@"); ok {
		version = exact
	}
	return published(spec.PyPI, name, version)
}

// image finds the image among the arguments of docker run, nearly all of whose flags take a value.
func image(args []string) []fetched {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case !strings.HasPrefix(arg, "-"):
			return []fetched{published(spec.OCI, arg, "")}
		case strings.Contains(arg, "="), among(arg, dockerBare), strings.Trim(arg, "-itdPq") == "":
		case strings.HasPrefix(arg, "--"), len(strings.TrimLeft(arg[1:], "itdPq")) == 1:
			i++
		}
	}
	return nil
}
