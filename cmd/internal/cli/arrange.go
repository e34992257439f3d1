package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// arrange puts a command line in the one order that the parser takes: command,
// flags, arguments. Users may put flags anywhere before a "--".
func arrange(app *cli.App, args []string) ([]string, error) {
	var path, flags, operands []string
	commands, known := app.Commands, app.Flags
	for rest := args[1:]; len(rest) > 0; rest = rest[1:] {
		switch word := rest[0]; {
		case word == "--":
			operands, rest = append(operands, rest[1:]...), rest[len(rest)-1:]
		case len(word) > 1 && word[0] == '-':
			flags = append(flags, word)
			if takesValue(word, known, commands) {
				if len(rest) == 1 {
					return nil, fmt.Errorf("%s needs a value", word)
				}
				flags, rest = append(flags, rest[1]), rest[1:]
			}
		case commands == nil:
			operands = append(operands, word)
		case word == "help":
			flags = append(flags, "--help")
		default:
			i := slices.IndexFunc(commands, func(c *cli.Command) bool { return c.HasName(word) })
			if i < 0 {
				return nil, unknownCommand(word, commands)
			}
			path, known, commands = append(path, word), commands[i].Flags, commands[i].Subcommands
		}
	}
	if operands != nil {
		flags = append(flags, "--")
	}
	return slices.Concat(args[:1], path, flags, operands), nil
}

// takesValue reports whether the word after a flag belongs to it. Before the
// command is known, any command that could follow may define the flag.
func takesValue(word string, known []cli.Flag, commands []*cli.Command) bool {
	for _, flag := range known {
		if slices.Contains(flag.Names(), strings.TrimLeft(word, "-")) {
			return flag.(cli.DocGenerationFlag).TakesValue()
		}
	}
	return slices.ContainsFunc(commands, func(c *cli.Command) bool { return takesValue(word, c.Flags, c.Subcommands) })
}
