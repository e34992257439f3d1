package npm

import (
	"encoding/json"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/loadout/loadout/spec"
)

// parseNpmrc reads npm's dialect of INI. The values of a list, KEY[]=VALUE, are joined by line feeds.
func parseNpmrc(host spec.Host, data []byte) map[string]string {
	values := map[string]string{}
	for _, line := range strings.FieldsFunc(decodeText(data), func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = strings.TrimSpace(line)
		// Whatever follows a section header belongs to that section, and is no setting.
		if strings.HasPrefix(line, "[") && strings.HasSuffix(line, "]") {
			break
		}
		key, value, _ := strings.Cut(line, "=")
		key, value = expand(host, unquote(key)), expand(host, unquote(value))
		if list, ok := strings.CutSuffix(key, "[]"); ok {
			values[list] = strings.TrimPrefix(values[list]+"\n"+value, "\n")
		} else if key != "" {
			values[key] = value
		}
	}
	return values
}

// decodeText takes UTF-8, and the UTF-16 that Windows PowerShell writes.
func decodeText(data []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // What cannot be decoded is replaced.
	return string(text)
}

// unquote takes the quotes from a key or value, or else the comment from its end.
func unquote(text string) string {
	text = strings.TrimSpace(text)
	if last := len(text) - 1; last > 0 && text[0] == text[last] && (text[0] == '"' || text[0] == '\'') {
		var decoded string
		if json.Unmarshal([]byte(text), &decoded) == nil {
			return decoded
		}
		return text[1:last]
	}
	var plain []byte
	for i := 0; i < len(text) && text[i] != ';' && text[i] != '#'; i++ {
		if text[i] == '\\' && i+1 < len(text) && strings.IndexByte(`\;#`, text[i+1]) >= 0 {
			i++
		}
		plain = append(plain, text[i])
	}
	return strings.TrimSpace(string(plain))
}

// expand replaces ${NAME} and ${NAME?}. Where the variable is unset, the first stays and the second is empty.
func expand(host spec.Host, text string) string {
	before, rest, _ := strings.Cut(text, "${")
	inner, after, closed := strings.Cut(rest, "}")
	if !closed {
		return text
	}
	name, optional := strings.CutSuffix(inner, "?")
	value, set := host.LookupEnv(name)
	before, escaped := strings.CutSuffix(before, `\`)
	if escaped || !set && !optional {
		value = "${" + inner + "}"
	}
	return before + value + expand(host, after)
}
