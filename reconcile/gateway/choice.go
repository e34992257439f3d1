package gateway

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/loadout/loadout/drivers/mcp"
)

// decision is what the user answers when loadout asks for permission.
type decision string

const (
	allowOnce   decision = "allow_once"
	alwaysAllow decision = "always_allow"
	deny        decision = "deny"
)

// A summary cuts each value by itself, so that a long one cannot hide the next.
const (
	maxShownMembers = 16
	maxShownName    = 80
	maxShownValue   = 400
)

// choice makes a form with one field. Any answer other than accepting one of the options counts as deny.
func choice(message string, options []decision, decided func(decision)) *input {
	values, _ := json.Marshal(options) // Strings always encode.
	schema := fmt.Sprintf(`{"type":"object","properties":{"decision":{"type":"string","title":"Decision","enum":%s}},`+
		`"required":["decision"]}`, values)
	params := fmt.Appendf(nil, `{"message":%s,"requestedSchema":%s}`, mcp.Quote(message), schema)
	return &input{method: elicit, params: params, then: func(response mcp.Message) {
		d := decision(text(mcp.Lookup(response.Result, "content"), "decision"))
		if response.Error != nil || text(response.Result, "action") != "accept" || !slices.Contains(options, d) {
			d = deny
		}
		decided(d)
	}}
}

// summary shows an object to a person, a member to a line, and says what it leaves out.
func summary(members json.RawMessage) string {
	var lines []string
	count := 0
	err := mcp.EachMember(members, func(name string, value json.RawMessage) {
		count++
		if count <= maxShownMembers {
			lines = append(lines, "  "+shortened(name, maxShownName, legible)+": "+shownValue(value))
		}
	})
	switch {
	case err != nil && len(members) > 0:
		return "  " + shownValue(members)
	case count == 0:
		return "  (none)"
	case count > maxShownMembers:
		lines = append(lines, fmt.Sprintf("  (and %d more, not shown)", count-maxShownMembers))
	}
	return strings.Join(lines, "\n")
}

func shownValue(value json.RawMessage) string {
	if bytes.HasPrefix(value, []byte(`"`)) {
		return shortened(string(mcp.Unquote(value)), maxShownValue, strconv.Quote)
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, value) // It is part of a message that was parsed.
	return shortened(compact.String(), maxShownValue, legible)
}

func shortened(text string, limit int, show func(string) string) string {
	if len(text) <= limit {
		return show(text)
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return fmt.Sprintf("%s (and %d more bytes, not shown)", show(text[:limit]), len(text)-limit)
}

// legible escapes the characters that a screen would act on or hide, line ends included.
func legible(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

func legibleLines(text string) string {
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	for i, line := range lines {
		lines[i] = legible(line)
	}
	return strings.Join(lines, "\n")
}
