package source

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// checkNames finds a name in one folder that cannot be installed on every OS.
func checkNames(children []node) (name, problem string) {
	seen := make(map[string]string, len(children))
	for _, child := range children {
		name := child.describe().name
		if problem := nameProblem(name); problem != "" {
			return name, problem
		}
		folded := foldName(name)
		if other, ok := seen[folded]; ok {
			return name, `is the same name as "` + shown(other) + `" on macOS or Windows`
		}
		seen[folded] = name
	}
	return "", ""
}

// foldName gives one spelling to the names that some file system takes for the
// same: they differ in case, in Unicode composition or in invisible characters.
func foldName(name string) string {
	return strings.Map(func(r rune) rune {
		if isInvisible(r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, norm.NFC.String(name))
}

func nameProblem(name string) string {
	folded := foldName(name)
	switch {
	case folded == "" || folded == "." || folded == ".." || strings.ContainsAny(name, `/\`):
		return "could lead outside its folder"
	case folded == ".git" || folded == "git~1":
		return "git reserves"
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return "holds a control character or is not UTF-8"
	case len(name) > 255:
		return "is longer than 255 bytes"
	case strings.ContainsAny(name, `<>:"|?*`) || strings.TrimRight(name, ". ") != name || isDevice(folded):
		return "Windows cannot hold"
	}
	return ""
}

// isDevice reports whether Windows takes a lower-case name for a device,
// which it does whatever the extension.
func isDevice(name string) bool {
	stem, _, _ := strings.Cut(name, ".")
	stem = strings.TrimRight(stem, " ")
	if strings.HasPrefix(stem, "com") || strings.HasPrefix(stem, "lpt") {
		return utf8.RuneCountInString(stem) == 4 && strings.ContainsAny(stem[3:], "123456789¹²³")
	}
	return slices.Contains([]string{"con", "prn", "aux", "nul", "conin$", "conout$"}, stem)
}
