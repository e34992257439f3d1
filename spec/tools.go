package spec

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Guard refuses a call whose arguments match a pattern.
type Guard struct {
	// Tools are the names that it covers, with * for any run of characters.
	Tools []string `json:"tools"`
	// Pattern is a Go regular expression, known to compile.
	Pattern string `json:"pattern"`
	// Reason is told to the model.
	Reason string `json:"reason,omitempty"`
}

func readGuard(r *reader) (g Guard) {
	r.texts("tools", &g.Tools)
	readText(r, "pattern", &g.Pattern)
	readText(r, "reason", &g.Reason)
	if len(g.Tools) == 0 || g.Pattern == "" {
		r.reject("tools", "Incomplete guard", `A guard has tools = ["NAME"] and a pattern.`)
	} else if _, err := regexp.Compile(g.Pattern); err != nil {
		r.reject("pattern", "Wrong pattern", "%v.", err)
	}
	return g
}

func (g Guard) body() (b Body) {
	b.Texts("tools", g.Tools)
	b.Text("pattern", g.Pattern)
	b.Text("reason", g.Reason)
	return b
}

// Permits reports whether a tool passes the allow and deny lists. Deny wins.
func (s Server) Permits(tool string) bool {
	return (s.AllowTools == nil || MatchesAny(s.AllowTools, tool)) && !MatchesAny(s.DenyTools, tool)
}

// MatchesAny reports whether name fits one of the patterns, in which * stands
// for any run of characters and nothing else is special.
func MatchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		head, tail, wild := strings.Cut(pattern, "*")
		rest, ok := strings.CutPrefix(name, head)
		for ok && wild {
			head, tail, wild = strings.Cut(tail, "*")
			if !wild {
				return strings.HasSuffix(rest, head)
			}
			_, rest, ok = strings.Cut(rest, head)
		}
		return ok && rest == ""
	})
}

// LazyPattern compiles a regular expression on first use, since most runs need none.
func LazyPattern(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

// EscapeGlob makes a path match only itself, for git and for the apps' globs.
func EscapeGlob(name string) string { return globMarks().ReplaceAllString(name, `\$0`) }

var globMarks = LazyPattern(`[\\*?[\]{}()!]`)
