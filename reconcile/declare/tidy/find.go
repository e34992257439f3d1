package tidy

import (
	"encoding/json"
	"regexp"
	"strings"
	"sync"

	"github.com/loadout/loadout/spec"
)

func pattern(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

var (
	jsonPair   = pattern(`"([^"\\]+)"\s*:\s*"((?:[^"\\]|\\.)+)"`)
	assignment = pattern(`([A-Za-z_][\w.-]*)=("[^"]*"|'[^']*'|<[^>]*>|[^\s&;"']+)`)
	flagPair   = pattern(`(?:^|\s)--?([A-Za-z][\w-]*)\s+("[^"]*"|'[^']*'|[^\s"'-][^\s"']*)`)
	headerPair = pattern(`(?:^|["'=\s])([A-Za-z][\w-]*): *([^"'/ ][^"']*)`)
	scheme     = pattern(`(?i)\b(?:bearer|basic|token|apikey|api-key|bot|sentry-bearer) +`)
	bearer     = pattern(`\bBearer +([^\s"']+)`)
	address    = pattern(`[A-Za-z][\w+.-]*://[^\s"']+`)
	bareDSN    = pattern(`^(?:jdbc:oracle:\w+:\w+/|[\w.-]+:)([^\s/]\S*)@[\w(/]`)
	opaqueRun  = pattern(`[\w+=-]{16,}`)
)

func whole(text, label string) []span { return []span{{end: len(text), label: label}} }

func shift(spans []span, by int) []span {
	for i := range spans {
		spans[i].start += by
		spans[i].end += by
	}
	return spans
}

// shaped finds the tokens of well-known issuers.
func shaped(text string) (spans []span) {
	for _, at := range spec.FindTokens([]byte(text)) {
		spans = append(spans, span{start: at[0], end: at[1]})
	}
	return spans
}

func isJSON(text string) bool {
	text = strings.TrimSpace(text)
	return (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")) && json.Valid([]byte(strings.ReplaceAll(text, hole, "0")))
}

// inVariable takes a variable's value whole and under its own name, which is
// the only way in which some apps pass one on. JSON keeps its structure.
func inVariable(name, text string) []span {
	spans := append(inSetting(name, text), shaped(text)...)
	if len(spans) == 0 || strings.Contains(text, hole) || isJSON(text) && !secretName(name) {
		return spans
	}
	return []span{{end: len(text), label: name, named: true}}
}

func inHeader(name, text string) []span {
	if strings.EqualFold(name, "Authorization") {
		name = "token"
	}
	start := 0
	if at := scheme().FindStringIndex(text); at != nil && at[0] == 0 && (secretName(name) || strings.HasPrefix(text, "Bearer ")) {
		if start = at[1]; !secretName(name) {
			name = "token"
		}
	}
	return shift(inSetting(name, text[start:]), start)
}

// inSetting judges a value that has a name.
func inSetting(name, text string) []span {
	switch {
	case text == "" || isSwitch(text):
		return nil
	case strings.Contains(text, hole):
		return inText(text)
	case secretName(name) && !namesFile(name, text), isPlaceholder(text), !settingName(name) && doubtful(text):
		return whole(text, name)
	}
	spans := inText(text)
	if len(spans) == 1 && spans[0].label == "" && spans[0].end-spans[0].start == len(text) {
		spans[0].label = name
	}
	return spans
}

func inArgument(before, text string) []span {
	flag, isValue := strings.CutPrefix(before, "-")
	flag = strings.TrimPrefix(flag, "-")
	if name, _, joined := strings.Cut(text, "="); joined && strings.HasPrefix(name, "-") && !strings.Contains(name, " ") {
		return shift(inArgument(name, text[len(name)+1:]), len(name)+1)
	}
	name, value, assigns := strings.Cut(text, "=")
	switch isValue = isValue && flag != "" && !strings.Contains(flag, "=") && !strings.HasPrefix(text, "--"); {
	case assigns && spec.IsVariableName(name) && strings.Trim(value, "=") != "" && (!isValue || !secretName(flag)) &&
		(flag == "e" || flag == "env" || name == strings.ToUpper(name) && !strings.ContainsAny(value, " ;")):
		return shift(inVariable(name, value), len(name)+1)
	case isValue && (flag == "e" || flag == "env") && spec.IsVariableName(text):
		return nil
	case isValue && secretName(flag) && (!strings.HasPrefix(text, "-") || len(text) > 2):
		return inHeader(flag, text)
	case isValue && len(flag) > 1 && isPlaceholder(text):
		return whole(text, flag)
	}
	return inText(text)
}

// inText finds secrets by what stands around them, and by their look.
func inText(text string) (spans []span) {
	pairs := func(p *regexp.Regexp, find func(name, value string) []span) {
		for _, at := range p.FindAllStringSubmatchIndex(text, -1) {
			start, end := at[4], at[5]
			if c := text[start]; c == '"' || c == '\'' {
				start, end = start+1, end-1
			}
			spans = append(spans, shift(find(text[at[2]:at[3]], text[start:end]), start)...)
		}
	}
	byName := func(name, value string) []span {
		if secretName(name) {
			return inHeader(name, value)
		}
		return nil
	}
	switch {
	case isPlaceholder(text):
		return whole(text, placeholderLabel(text))
	case isJSON(text):
		pairs(jsonPair(), inHeader)
		return append(spans, inAddresses(text)...)
	case isPath(text) && !strings.ContainsAny(text, "= "):
		return nil
	}
	if strings.Contains(text, "=") {
		pairs(assignment(), func(name, value string) []span {
			if isPlaceholder(value) {
				return whole(value, name)
			}
			// A value may hold further pairs, as a URL does.
			if _, rest, nested := strings.Cut(value, "?"); nested && !secretName(name) && !strings.Contains(rest, "?") {
				return shift(inText(rest), len(value)-len(rest))
			}
			return byName(name, value)
		})
	}
	if strings.Contains(text, " ") {
		pairs(flagPair(), byName)
		for _, at := range bearer().FindAllStringSubmatchIndex(text, -1) {
			spans = append(spans, span{start: at[2], end: at[3]})
		}
	}
	if strings.Contains(text, ":") {
		if !isImage(text) {
			pairs(headerPair(), byName)
		}
		pairs(jsonPair(), byName)
		spans = append(spans, inAddresses(text)...)
		if at := bareDSN().FindStringSubmatchIndex(text); at != nil && !isImage(text) && !strings.HasPrefix(text, "npm:") {
			spans = append(spans, span{start: at[2], end: at[3], label: "password"})
		}
	}
	for _, at := range placeholder().FindAllStringIndex(text, -1) {
		spans = append(spans, span{start: at[0], end: at[1], label: placeholderLabel(text[at[0]:at[1]])})
	}
	if opaque(text) && !strings.ContainsAny(text, " :@") && !strings.Contains(strings.TrimRight(text, "="), "=") && !hasEnding(text) {
		return append(spans, whole(text, "")...)
	}
	if strings.Contains(text, " ") && !isPath(text) {
		spans = append(spans, opaqueRuns(text)...)
	}
	return spans
}

// inAddresses finds credentials in the user info, path and query of each URL.
func inAddresses(text string) (spans []span) {
	for _, at := range address().FindAllStringIndex(text, -1) {
		protocol, rest, _ := strings.Cut(text[at[0]:at[1]], "://")
		start := at[1] - len(rest)
		// People leave / and @ in a password unescaped.
		head, _, _ := strings.Cut(rest, "?")
		if end := strings.LastIndex(head, "@"); end >= 0 {
			user, password, hasPassword := strings.Cut(rest[:end], ":")
			port, _, hasPath := strings.Cut(password, "/")
			switch {
			case strings.Contains(user, "/") || hasPath && strings.Trim(port, "0123456789") == "":
				end = -1
			case hasPassword && password != "" && !opaque(user):
				spans = append(spans, span{start: start + len(user) + 1, end: start + end, label: "password"})
			case strings.HasPrefix(protocol, "http") || opaque(user):
				spans = append(spans, span{start: start, end: start + end})
			}
			start, rest = start+end+1, rest[end+1:]
		}
		// A commit's hash in a git URL is no secret.
		if path := strings.IndexAny(rest, "/?#"); path >= 0 && protocol != "file" && !strings.HasPrefix(protocol, "git") {
			spans = append(spans, shift(opaqueRuns(rest[path:]), start+path)...)
		}
	}
	return spans
}

func opaqueRuns(text string) (spans []span) {
	for _, at := range opaqueRun().FindAllStringIndex(text, -1) {
		run := text[at[0]:at[1]]
		name, value, assigns := strings.Cut(run, "=")
		if !assigns || strings.Trim(value, "=") == "" || opaque(name) {
			name, value = "", run
		}
		if opaque(value) && !strings.HasSuffix(text[:at[0]], "sha256:") {
			spans = append(spans, span{start: at[1] - len(value), end: at[1], label: name})
		}
	}
	return spans
}
