// Package runner reads the command lines of programs that download a package and start it,
// such as npx, uvx and docker. It is pure: it reads no file and starts nothing.
package runner

import (
	"path"
	"strings"
)

// Name is what a command is known by on every OS: in lower case, and without its folder or a Windows ending.
func Name(command string) string { return path.Base(Portable(command)) }

// Portable is a command's path in lower case, with slashes, and without a Windows ending.
func Portable(command string) string {
	command = strings.ReplaceAll(strings.ToLower(command), `\`, "/")
	for _, ending := range []string{".exe", ".cmd", ".bat"} {
		command = strings.TrimSuffix(command, ending)
	}
	return command
}
