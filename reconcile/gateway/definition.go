package gateway

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/mcp"
	"github.com/loadout/loadout/spec"
)

const doubtfulCall = `a tool call has one "name" and at most one "arguments", spelled just so`

// definition is an applied server, with its guards compiled.
type definition struct {
	*spec.Server
	// patterns has nil for one that does not compile, which refuses every call.
	patterns []*regexp.Regexp
	// listing is nil for Run, which passes lists on.
	listing *listing
}

func newDefinition(server *spec.Server) *definition {
	def := &definition{Server: server}
	for _, guard := range server.Guards {
		pattern, _ := regexp.Compile(guard.Pattern)
		def.patterns = append(def.patterns, pattern)
	}
	return def
}

func (def *definition) filters() bool { return def.AllowTools != nil || len(def.DenyTools) > 0 }

// filter takes the forbidden tools out of a tools/list result. A nil definition
// is a server that is off, and forbids all.
func (def *definition) filter(result json.RawMessage) json.RawMessage {
	if def != nil && !def.filters() {
		return result
	}
	tools, _ := mcp.Elements(mcp.Lookup(result, "tools"))
	return set(result, "tools", mcp.Array(slices.DeleteFunc(tools, func(tool json.RawMessage) bool {
		name, ok := mcp.StringMember(tool, "name")
		return def == nil || !ok || !def.Permits(name)
	})))
}

// check gives the refusal of a message that the restrictions forbid, and else nil.
func (u *upstream) check(def *definition, m mcp.Message) *mcp.Message {
	if def == nil || !strings.EqualFold(m.Method, "tools/call") || !def.filters() && len(def.Guards) == 0 {
		return nil
	}
	// A server might read a doubtful name or arguments otherwise than we do.
	tool, named := mcp.StringMember(m.Params, "name")
	arguments, err := mcp.Member(m.Params, "arguments")
	if !named || err != nil {
		return new(mcp.Failure(nil, mcp.CodeInvalidParams, doubtfulCall))
	}
	switch text, listed := def.refusal(u.name, tool, arguments); {
	case text == "":
		return nil
	case listed:
		u.g.applied.Log(u.name, "refused a call of %.80q: a guard", tool)
		return new(failure(m.Method, text))
	default:
		u.g.applied.Log(u.name, "refused a call of %.80q: allow_tools or deny_tools", tool)
		return new(mcp.Failure(nil, mcp.CodeInvalidParams, text))
	}
}

// refusal says why a call is forbidden, or is "". listed says that the tool
// itself is allowed, so that a guard is the cause.
func (def *definition) refusal(server, tool string, arguments json.RawMessage) (text string, listed bool) {
	if !def.Permits(tool) {
		const forbidden = "the tool %.80q is not allowed by the allow_tools or deny_tools of server.%s"
		return fmt.Sprintf(forbidden, tool, server), false
	}
	for i, guard := range def.Guards {
		if spec.MatchesAny(guard.Tools, tool) && (def.patterns[i] == nil || anyString(arguments, def.patterns[i].Match)) {
			reason := cmp.Or(guard.Reason, "its arguments match "+guard.Pattern)
			return fmt.Sprintf("A guard of server.%s refused this call of %s: %s", server, tool, reason), true
		}
	}
	return "", true
}

// anyString reports whether any decoded string in the arguments matches, or the
// words of any array joined by spaces, as a command line would have them. Keys
// count below the top, where they are data and not the names of parameters.
// What cannot be read counts as a match.
func anyString(arguments json.RawMessage, matches func([]byte) bool) (found bool) {
	type container struct {
		array bool
		count int    // its keys and values so far
		words int    // how many of them line holds
		line  []byte // an array's words, each after a space
	}
	open := []container{{}}
	err := mcp.EachToken(arguments, func(token []byte) bool {
		in := &open[len(open)-1]
		isParameter := len(open) == 2 && !in.array && in.count%2 == 0
		in.count++
		switch token[0] {
		case '[', '{':
			open = append(open, container{array: token[0] == '['})
		case ']', '}':
			open, found = open[:len(open)-1], in.words > 1 && matches(in.line[1:])
		case 't', 'f', 'n':
		case '"':
			token = mcp.Unquote(token)
			found = !isParameter && matches(token)
			fallthrough
		default:
			if in.array {
				in.words, in.line = in.words+1, append(append(in.line, ' '), token...)
			}
		}
		return !found
	})
	return found || err != nil && len(arguments) > 0
}
