package registry

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/loadout/loadout/spec"
)

// pep440 is the version of a Python package.
type pep440 struct {
	text    string
	epoch   int64
	release []int64
	// stage is alpha, beta, candidate or final, and pre the number within the first three.
	stage, pre int64
	// post and dev are absent where there is no such part.
	post, dev int64
	local     string
}

const absent = -1

const (
	alpha = iota
	beta
	candidate
	final
)

var pep440Pattern = spec.LazyPattern(`^v?(?:(\d+)!)?(\d+(?:\.\d+)*)` +
	`(?:[-_.]?(alpha|a|beta|b|preview|pre|c|rc)[-_.]?(\d*))?` +
	`(-\d+|[-_.]?(?:post|rev|r)[-_.]?\d*)?([-_.]?dev[-_.]?\d*)?` +
	`(?:\+([a-z0-9]+(?:[-_.][a-z0-9]+)*))?$`)

func parsePEP440(text string) (pep440, bool) {
	if len(text) > 256 || looksLikeFile(text) {
		return pep440{}, false
	}
	match := pep440Pattern().FindStringSubmatch(strings.ToLower(text))
	if match == nil {
		return pep440{}, false
	}
	v := pep440{
		text: text, epoch: max(number(match[1]), 0), pre: max(number(match[4]), 0),
		post: number(match[5]), dev: number(match[6]), local: match[7],
	}
	for part := range strings.SplitSeq(match[2], ".") {
		v.release = append(v.release, number(part))
	}
	switch match[3] {
	case "":
		v.stage = final
	case "a", "alpha":
		v.stage = alpha
	case "b", "beta":
		v.stage = beta
	default:
		v.stage = candidate
	}
	return v, true
}

// number reads the digits at the end of a part, which are 0 where left out.
func number(part string) int64 {
	if part == "" {
		return absent
	}
	n, _ := strconv.ParseInt(strings.TrimLeftFunc(part, func(r rune) bool { return r < '0' || r > '9' }), 10, 64)
	return n
}

func (v pep440) isPrerelease() bool { return v.stage != final || v.dev != absent }

// at is a number of the release, which goes on with zeros.
func (v pep440) at(i int) int64 {
	if i < len(v.release) {
		return v.release[i]
	}
	return 0
}

// compareFirst orders by the epoch and the first n numbers.
func (v pep440) compareFirst(n int, w pep440) int {
	order := cmp.Compare(v.epoch, w.epoch)
	for i := range n {
		order = cmp.Or(order, cmp.Compare(v.at(i), w.at(i)))
	}
	return order
}

func (v pep440) compareRelease(w pep440) int {
	return v.compareFirst(max(len(v.release), len(w.release)), w)
}

// suffix sorts the versions of one release: dev, alpha, beta, candidate, final, post.
func (v pep440) suffix() []int64 {
	stage, dev := v.stage, v.dev
	if dev == absent {
		dev = math.MaxInt64
	} else if stage == final && v.post == absent {
		stage = alpha - 1
	}
	return []int64{stage, v.pre, v.post, dev}
}

// compare leaves out the local part, which only names a build.
func (v pep440) compare(w pep440) int {
	return cmp.Or(v.compareRelease(w), slices.Compare(v.suffix(), w.suffix()))
}

// specifier is one clause, such as >=1.4 or ==1.*.
type specifier struct {
	bound
	parsed   pep440
	wildcard bool
}

func parseSpecifier(b bound) (specifier, bool) {
	text, wildcard := strings.CutSuffix(b.version, ".*")
	v, ok := parsePEP440(text)
	switch b.op {
	case "", "=", "==", "!=":
	case "<", "<=", ">", ">=", "===":
		ok = ok && !wildcard
	case "~=":
		ok = ok && !wildcard && len(v.release) > 1
	default:
		ok = false
	}
	return specifier{b, v, wildcard}, ok
}

func (s specifier) admits(v pep440) bool {
	w := s.parsed
	order := v.compare(w)
	switch {
	case s.wildcard:
		order = v.compareFirst(len(w.release), w)
	case s.op == "===":
		return strings.EqualFold(v.text, w.text)
	case s.op == "~=":
		return order >= 0 && v.compareFirst(len(w.release)-1, w) == 0
	// Below 2.0 does not mean 2.0rc1, nor above it 2.0.post1.
	case s.op == "<" && v.isPrerelease() && !w.isPrerelease() && v.compareRelease(w) == 0,
		s.op == ">" && v.post != absent && w.post == absent && v.compareRelease(w) == 0:
		return false
	case w.local != "":
		order = cmp.Or(order, strings.Compare(v.local, w.local))
	}
	return s.holds(order)
}

// requirement is met where every specifier of any one alternative is.
type requirement [][]specifier

// parseRequirement reads pip's notation, or else npm's.
func parseRequirement(text string) (requirement, bool) {
	if text == "latest" {
		text = ""
	}
	var clauses []bound
	for clause := range strings.SplitSeq(text, ",") {
		op, version := cutOperator(strings.TrimSpace(clause))
		clauses = append(clauses, bound{op, version})
	}
	if r, ok := requirementOf(versionRange{clauses}); ok {
		return r, true
	}
	if versions, ok := parseRange(text); ok {
		return requirementOf(versions)
	}
	return nil, false
}

func requirementOf(versions versionRange) (requirement, bool) {
	r := make(requirement, len(versions))
	for i, bounds := range versions {
		for _, b := range bounds {
			s, ok := parseSpecifier(b)
			if !ok {
				return nil, false
			}
			r[i] = append(r[i], s)
		}
	}
	return r, true
}

func (r requirement) admits(v pep440) bool {
	return slices.ContainsFunc(r, func(all []specifier) bool {
		return !slices.ContainsFunc(all, func(s specifier) bool { return !s.admits(v) })
	})
}

func (r requirement) pinned() bool {
	return len(r) == 1 && len(r[0]) == 1 && !r[0][0].wildcard && strings.Trim(r[0][0].op, "=") == ""
}

func (r requirement) namesPrerelease() bool {
	names := func(s specifier) bool { return s.op != "!=" && s.parsed.isPrerelease() }
	return slices.ContainsFunc(slices.Concat(r...), names)
}
