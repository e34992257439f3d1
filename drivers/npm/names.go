package npm

import (
	"fmt"
	"strings"

	"golang.org/x/mod/semver"
)

// CheckName refuses what npm would read as anything but the name of a package in a registry.
func CheckName(name string) error {
	valid := IsWord(name)
	if scoped, ok := strings.CutPrefix(name, "@"); ok {
		scope, rest, _ := strings.Cut(scoped, "/")
		valid = IsWord(scope) && IsWord(strings.TrimLeft(rest, "_"))
	}
	if !valid || len(name) > 214 {
		return fmt.Errorf(
			"%q is not the name of an npm package; write NAME or @SCOPE/NAME, and give a version in the version attribute", name)
	}
	return nil
}

// IsWord reports whether text is fit for a name or a dist-tag: a letter or digit,
// then those or any of "._-", and no ending that makes npm look for a file.
func IsWord(text string) bool {
	for i, r := range text {
		alphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		if !alphanumeric && (i == 0 || !strings.ContainsRune("._-", r)) {
			return false
		}
	}
	return text != "" && !isArchive(text)
}

// IsVersion reports whether text is one whole version, such as 1.2.3 or 2.0.0-rc.1.
func IsVersion(text string) bool {
	version, _, _ := strings.Cut(text, "+")
	return semver.Canonical("v"+text) == "v"+version && len(text) <= 256 && !isArchive(text)
}

func isArchive(text string) bool {
	text = strings.ToLower(text)
	return strings.HasSuffix(text, ".tgz") || strings.HasSuffix(text, ".tar") || strings.HasSuffix(text, ".tar.gz")
}
