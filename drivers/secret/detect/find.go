package detect

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/loadout/loadout/spec"
)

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

func whole(text, label string) []Span { return []Span{{End: len(text), Label: label}} }

func shift(spans []Span, by int) []Span {
	for i := range spans {
		spans[i].Start += by
		spans[i].End += by
	}
	return spans
}

// Shaped finds the tokens of well-known issuers.
func Shaped(text string) (spans []Span) {
	for _, at := range Tokens([]byte(text)) {
		spans = append(spans, Span{Start: at[0], End: at[1]})
	}
	return spans
}

func isJSON(text string) bool {
	text = strings.TrimSpace(text)
	return (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")) && json.Valid([]byte(strings.ReplaceAll(text, Hole, "0")))
}

// InVariable takes a variable's value whole and under its own name, which is
// the only way in which some apps pass one on. JSON keeps its structure.
func InVariable(name, text string) []Span {
	spans := append(inSetting(name, text), Shaped(text)...)
	if len(spans) == 0 || strings.Contains(text, Hole) || isJSON(text) && !secretName(name) {
		return spans
	}
	return []Span{{End: len(text), Label: name, Named: true}}
}

func InHeader(name, text string) []Span {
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
func inSetting(name, text string) []Span {
	switch {
	case text == "" || isSwitch(text):
		return nil
	case strings.Contains(text, Hole):
		return InText(text)
	case secretName(name) && !namesFile(name, text), isPlaceholder(text), !settingName(name) && doubtful(text):
		return whole(text, name)
	}
	spans := InText(text)
	if len(spans) == 1 && spans[0].Label == "" && spans[0].End-spans[0].Start == len(text) {
		spans[0].Label = name
	}
	return spans
}

func InArgument(before, text string) []Span {
	flag, isValue := strings.CutPrefix(before, "-")
	flag = strings.TrimPrefix(flag, "-")
	if name, _, joined := strings.Cut(text, "="); joined && strings.HasPrefix(name, "-") && !strings.Contains(name, " ") {
		return shift(InArgument(name, text[len(name)+1:]), len(name)+1)
	}
	name, value, assigns := strings.Cut(text, "=")
	switch isValue = isValue && flag != "" && !strings.Contains(flag, "=") && !strings.HasPrefix(text, "--"); {
	case assigns && spec.IsVariableName(name) && strings.Trim(value, "=") != "" && (!isValue || !secretName(flag)) &&
		(flag == "e" || flag == "env" || name == strings.ToUpper(name) && !strings.ContainsAny(value, " ;")):
		return shift(InVariable(name, value), len(name)+1)
	case isValue && (flag == "e" || flag == "env") && spec.IsVariableName(text):
		return nil
	case isValue && secretName(flag) && (!strings.HasPrefix(text, "-") || len(text) > 2):
		return InHeader(flag, text)
	case isValue && len(flag) > 1 && isPlaceholder(text):
		return whole(text, flag)
	}
	return InText(text)
}

// InText finds secrets by what stands around them, and by their look.
func InText(text string) (spans []Span) {
	pairs := func(p *regexp.Regexp, find func(name, value string) []Span) {
		for _, at := range p.FindAllStringSubmatchIndex(text, -1) {
			start, end := at[4], at[5]
			if c := text[start]; c == '"' || c == '\'' {
				start, end = start+1, end-1
			}
			spans = append(spans, shift(find(text[at[2]:at[3]], text[start:end]), start)...)
		}
	}
	byName := func(name, value string) []Span {
		if secretName(name) {
			return InHeader(name, value)
		}
		return nil
	}
	switch {
	case isPlaceholder(text):
		return whole(text, placeholderLabel(text))
	case isJSON(text):
		pairs(jsonPair(), InHeader)
		return append(spans, inAddresses(text)...)
	case isPath(text) && !strings.ContainsAny(text, "= "):
		return nil
	}
	if strings.Contains(text, "=") {
		pairs(assignment(), func(name, value string) []Span {
			if isPlaceholder(value) {
				return whole(value, name)
			}
			// A value may hold further pairs, as a URL does.
			if _, rest, nested := strings.Cut(value, "?"); nested && !secretName(name) && !strings.Contains(rest, "?") {
				return shift(InText(rest), len(value)-len(rest))
			}
			return byName(name, value)
		})
	}
	if strings.Contains(text, " ") {
		pairs(flagPair(), byName)
		for _, at := range bearer().FindAllStringSubmatchIndex(text, -1) {
			spans = append(spans, Span{Start: at[2], End: at[3]})
		}
	}
	if strings.Contains(text, ":") {
		if !isImage(text) {
			pairs(headerPair(), byName)
		}
		pairs(jsonPair(), byName)
		spans = append(spans, inAddresses(text)...)
		if at := bareDSN().FindStringSubmatchIndex(text); at != nil && !isImage(text) && !strings.HasPrefix(text, "npm:") {
			spans = append(spans, Span{Start: at[2], End: at[3], Label: "password"})
		}
	}
	for _, at := range placeholder().FindAllStringIndex(text, -1) {
		spans = append(spans, Span{Start: at[0], End: at[1], Label: placeholderLabel(text[at[0]:at[1]])})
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
func inAddresses(text string) (spans []Span) {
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
				spans = append(spans, Span{Start: start + len(user) + 1, End: start + end, Label: "password"})
			case strings.HasPrefix(protocol, "http") || opaque(user):
				spans = append(spans, Span{Start: start, End: start + end})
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

func opaqueRuns(text string) (spans []Span) {
	for _, at := range opaqueRun().FindAllStringIndex(text, -1) {
		run := text[at[0]:at[1]]
		name, value, assigns := strings.Cut(run, "=")
		if !assigns || strings.Trim(value, "=") == "" || opaque(name) {
			name, value = "", run
		}
		if opaque(value) && !strings.HasSuffix(text[:at[0]], "sha256:") {
			spans = append(spans, Span{Start: at[1] - len(value), End: at[1], Label: name})
		}
	}
	return spans
}
