package spec

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Address names an item as KIND.NAME.
type Address string

// Kind is the part before the first dot.
func (a Address) Kind() Kind {
	kind, _, _ := strings.Cut(string(a), ".")
	return Kind(kind)
}

// Name is the block's label, which is also the installed name.
func (a Address) Name() string {
	_, name, _ := strings.Cut(string(a), ".")
	return name
}

// Is reports whether two addresses name one item. Editors ignore the case of an extension's name.
func (a Address) Is(other Address) bool {
	return a == other || strings.EqualFold(string(a), string(other)) && a.Kind().facts().published
}

// FindAddress matches what a user typed against known addresses. A bare name
// is enough where only one item has it.
func FindAddress(typed string, known []Address) (Address, error) {
	var named []Address
	for _, address := range known {
		if address.Is(Address(typed)) {
			return address, nil
		}
		if address.Is(address.Kind().Address(typed)) && !slices.Contains(named, address) {
			named = append(named, address)
		}
	}
	switch len(named) {
	case 0:
		return "", fmt.Errorf("no item %q is declared.%s Run loadout status to list the items", typed, Suggest(typed, known))
	case 1:
		return named[0], nil
	}
	return "", fmt.Errorf("%q could be %s; give the whole address", typed, Join(named, " or "))
}

// Join is strings.Join for any string type.
func Join[S ~string](list []S, separator string) string {
	return join(list, func(s S) string { return string(s) }, separator)
}

// CheckName accepts the names that every app takes and that every OS can use
// as a file name.
func CheckName(name string) error {
	if name == "" || len(name) > 64 {
		return errors.New("a name has 1 to 64 characters")
	}
	if !wordName().MatchString(name) {
		return errors.New("a name starts with a letter or digit, and holds only letters, digits, - and _")
	}
	if deviceName().MatchString(name) {
		return errors.New("this name is reserved for a device on Windows")
	}
	return nil
}

var (
	wordName     = LazyPattern(`^[[:alnum:]][\w-]*$`)
	plainName    = LazyPattern(`^[\w.-]+$`)
	variableName = LazyPattern(`^[A-Za-z_]\w*$`)
	deviceName   = LazyPattern(`(?i)^(con|prn|aux|nul|com\d|lpt\d)$`)
)

func isAlphanumeric(c rune) bool {
	return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9'
}

// IsVariableName reports whether every shell and app can spell name as an
// environment variable.
func IsVariableName(name string) bool { return variableName().MatchString(name) }

// Overlap reports whether two lists of names have one in common.
func Overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(name string) bool { return slices.Contains(b, name) })
}
