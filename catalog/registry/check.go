package registry

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/loadout/loadout/drivers/npm"
	"github.com/loadout/loadout/spec"
)

// Exact reports whether p names one release as it stands, so that no request is
// needed. An image always does. On PyPI, unlike npm, 1.4 is a whole version.
func Exact(p spec.Package) bool {
	switch p.Registry {
	case spec.NPM:
		return npm.IsVersion(p.Version)
	case spec.PyPI:
		_, ok := parsePEP440(p.Version)
		return ok
	default:
		return p.Registry == spec.OCI
	}
}

// Check refuses a name, version or bin that is not well-formed for its registry.
// What passes cannot be read by npx, uvx or docker as an option, a path or a URL.
func Check(p spec.Package) error {
	if p.Bin != "" && !npm.IsWord(p.Bin) {
		return fmt.Errorf("%q is not the name of a program; set bin to one that the package provides", p.Bin)
	}
	switch p.Registry {
	case spec.NPM:
		if err := npm.CheckName(p.Name); err != nil {
			return err
		}
		if _, ok := parseRange(p.Version); !ok && !npm.IsWord(p.Version) {
			return fmt.Errorf(
				`%q is not a version of an npm package; write one such as "1.4.2", a range such as "^1.4", or a dist-tag`,
				p.Version)
		}
	case spec.PyPI:
		if !isPyPIName(p.Name) {
			return fmt.Errorf(
				"%q is not the name of a PyPI package; write the name alone, and give a version in the version attribute", p.Name)
		}
		if _, ok := parseRequirement(p.Version); !ok {
			return fmt.Errorf(
				`%q is not a version of a PyPI package; write one such as "1.4.2", or a range such as "^1.4" or ">=1.4,<2"`,
				p.Version)
		}
	case spec.OCI:
		if len(p.Name) > 512 || !imagePattern().MatchString(p.Name) {
			return fmt.Errorf(
				"%q is not the name of an image; write [HOST/]NAME[:TAG][@sha256:DIGEST], with the name in lower case", p.Name)
		}
		if p.Version != "" {
			return fmt.Errorf("an image takes no version; put its tag or digest in the source, as in oci:%s:TAG", p.Name)
		}
	default:
		return fmt.Errorf("%q is not a package registry; use npm, pypi or oci", p.Registry)
	}
	return nil
}

// isPyPIName also takes extras, as in name[one,two].
func isPyPIName(name string) bool {
	name, extras, found := strings.Cut(name, "[")
	extras, closed := strings.CutSuffix(extras, "]")
	invalid := func(word string) bool { return !npm.IsWord(word) || strings.TrimRight(word, "._-") != word }
	if found && (!closed || slices.ContainsFunc(strings.Split(extras, ","), invalid)) {
		return false
	}
	return !invalid(name) && len(name) <= 256 && !looksLikeFile(name)
}

func looksLikeFile(text string) bool {
	endings := strings.Fields(".whl .zip .tar .tgz .tbz .txz .tlz .gz .bz2 .xz .lz .lzma .zst")
	return slices.Contains(endings, strings.ToLower(path.Ext(text)))
}

var imagePattern = sync.OnceValue(func() *regexp.Regexp {
	const (
		label  = `[a-zA-Z0-9](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?`
		host   = `(?:` + label + `(?:\.` + label + `)*|\[[0-9a-fA-F:]+\])(?::[0-9]+)?`
		part   = `[a-z0-9]+(?:(?:\.|__?|-+)[a-z0-9]+)*`
		tag    = `(?::\w[\w.-]*)?`
		digest = `(?:@sha(?:256|512):(?:[0-9a-f]{64})+)?`
	)
	return regexp.MustCompile(`^(?:` + host + `/)?` + part + `(?:/` + part + `)*` + tag + digest + `$`)
})
