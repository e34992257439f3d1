package registry

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/loadout/loadout/drivers/npm"
)

// bound is one comparison with a version.
type bound struct{ op, version string }

// holds takes the order of a candidate relative to the bound's version.
func (b bound) holds(order int) bool {
	switch b.op {
	case "!=":
		return order != 0
	case "<", "<=":
		return order < 0 || order == 0 && b.op == "<="
	case ">", ">=":
		return order > 0 || order == 0 && b.op == ">="
	}
	return order == 0
}

// versionRange is met where every bound of any one alternative holds. npm's
// notation comes down to such bounds, and so serves for PyPI as well.
type versionRange [][]bound

// parseRange reads npm's notation. It also takes commas between bounds.
func parseRange(text string) (versionRange, bool) {
	var r versionRange
	for alternative := range strings.SplitSeq(text, "||") {
		words := strings.Fields(strings.ReplaceAll(alternative, ",", " "))
		if len(words) == 3 && words[1] == "-" {
			words = []string{">=" + words[0], "<=" + words[2]}
		}
		var bounds []bound
		for len(words) > 0 {
			op, version := cutOperator(words[0])
			words = words[1:]
			if version == "" && len(words) > 0 {
				version, words = words[0], words[1:]
			}
			more, ok := boundsOf(op, strings.TrimPrefix(version, "v"))
			if !ok {
				return nil, false
			}
			bounds = append(bounds, more...)
		}
		r = append(r, bounds)
	}
	return r, true
}

func cutOperator(word string) (op, version string) {
	version = strings.TrimLeft(word, "<>=!~^")
	return word[:len(word)-len(version)], strings.TrimSpace(version)
}

// boundsOf spells out one operator with a whole or partial version.
func boundsOf(op, version string) ([]bound, bool) {
	numbers, ok := leadingNumbers(version)
	if !ok || !slices.Contains([]string{"", "=", "<", "<=", ">", ">=", "~", "~>", "^"}, op) {
		return nil, false
	}
	if len(numbers) == 0 {
		if op == "<" || op == ">" {
			return []bound{{"<", "0.0.0"}}, true
		}
		return nil, true
	}
	// next is the first version that does not begin with the first n numbers.
	next := func(n int) string { return joinNumbers(append(slices.Clone(numbers[:n-1]), numbers[n-1]+1)) }
	whole := len(numbers) == 3
	if !whole {
		version = joinNumbers(numbers)
	}
	fixed := len(numbers)
	switch {
	case op == "^":
		if first := slices.IndexFunc(numbers, func(n uint64) bool { return n > 0 }); first >= 0 {
			fixed = first + 1
		}
	case op == "~" || op == "~>":
		fixed = min(fixed, 2)
	case whole || op == "<" || op == ">=":
		return []bound{{op, version}}, true
	case op == ">":
		return []bound{{">=", next(fixed)}}, true
	case op == "<=":
		return []bound{{"<", next(fixed)}}, true
	}
	return []bound{{">=", version}, {"<", next(fixed)}}, true
}

// leadingNumbers gives the numbers that come before any wildcard.
func leadingNumbers(version string) (numbers []uint64, ok bool) {
	if npm.IsVersion(version) {
		version = core(version)
	}
	parts := strings.Split(version, ".")
	for i, part := range parts {
		n, err := strconv.ParseUint(part, 10, 63)
		switch {
		case part == "x" || part == "X" || part == "*":
		case err != nil || strconv.FormatUint(n, 10) != part:
			return nil, false
		case len(numbers) == i:
			numbers = append(numbers, n)
		}
	}
	return numbers, len(parts) <= 3
}

func joinNumbers(numbers []uint64) string {
	var all [3]uint64
	copy(all[:], numbers)
	return fmt.Sprintf("%d.%d.%d", all[0], all[1], all[2])
}

// core is a version without its pre-release and build parts.
func core(version string) string {
	if i := strings.IndexAny(version, "-+"); i >= 0 {
		return version[:i]
	}
	return version
}

func compareSemver(a, b string) int { return semver.Compare("v"+a, "v"+b) }

func isPrerelease(version string) bool { return semver.Prerelease("v"+version) != "" }

// admits follows npm: a pre-release counts only where a bound names one of the same three numbers.
func (r versionRange) admits(version string) bool {
	return slices.ContainsFunc(r, func(bounds []bound) bool {
		invited := !isPrerelease(version)
		for _, b := range bounds {
			if !b.holds(compareSemver(version, b.version)) {
				return false
			}
			invited = invited || isPrerelease(b.version) && core(b.version) == core(version)
		}
		return invited
	})
}
