package mcp

import (
	"errors"
	"strings"
)

// batchLine gives the command line on which cmd.exe runs a .cmd or .bat file
// with exactly these arguments. Its rules differ from every other program's.
func batchLine(command []string) (string, error) {
	words := make([]string, len(command))
	for i, word := range command {
		if strings.ContainsAny(word, "\r\n\x00") {
			return "", errors.New("a batch file cannot take an argument with a line break")
		}
		var quoted strings.Builder
		slashes := 0
		for _, r := range word {
			switch r {
			case '"':
				quoted.WriteString(strings.Repeat(`\`, slashes) + `""`)
			case '%':
				// An empty slice of a variable that always exists keeps %NAME% from expanding.
				quoted.WriteString(`%%cd:~,%`)
			default:
				quoted.WriteRune(r)
			}
			slashes++
			if r != '\\' {
				slashes = 0
			}
		}
		words[i] = `"` + quoted.String() + strings.Repeat(`\`, slashes) + `"`
	}
	return `cmd.exe /e:on /v:off /d /s /c "` + strings.Join(words, " ") + `"`, nil
}
