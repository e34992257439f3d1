package runner

import (
	"slices"
	"strings"

	"github.com/loadout/loadout/spec"
)

// Line is a command line that downloads a package and starts it.
type Line[Word ~string] struct {
	// Flags are the runner's own.
	Flags []Flag[Word]
	// Operands are the package, image or program that it starts, and then that one's arguments.
	Operands []Word

	tool tool
}

// Flag is one of a runner's own flags.
type Flag[Word ~string] struct {
	Name  string
	Value Word
	// Words are the one or two words that spell the flag and its value.
	Words []Word
	// Known says that the runner's description has the flag. Otherwise it is a guess whether it takes a value.
	Known bool
}

// Parse reads a program and its arguments, and reports whether they download a package.
func Parse[Word ~string](words []Word) (Line[Word], bool) {
	if len(words) == 0 {
		return Line[Word]{}, false
	}
	t, _ := toolOf(string(words[0]))
	args := words[1:]
	// The verb counts wherever it stands, so that no unknown flag or subcommand before it hides a download.
	verb := slices.IndexFunc(args, func(arg Word) bool { return among(string(arg), t.verbs) })
	if t.registry == "" || t.verbs != "" && verb < 0 || t.group != "" && !slices.Contains(args, Word(t.group)) {
		return Line[Word]{}, false
	}
	line := Line[Word]{Operands: args[verb+1:], tool: t}
	for len(line.Operands) > 0 && isFlag(line.Operands[0]) {
		flag := readFlag(t, line.Operands)
		line.Flags = append(line.Flags, flag)
		line.Operands = line.Operands[len(flag.Words):]
	}
	return line, true
}

// OwnWords counts the words at the start of a command line that are a runner or an interpreter, its
// subcommands and its flags. It gives 0 for any other program. The next word is what the runner starts,
// unless sure is false: it then follows an unknown flag, and may be that flag's value.
func OwnWords[Word ~string](words []Word) (count int, sure bool) {
	t, ok := toolOf(string(words[0]))
	if !ok {
		return 0, false
	}
	count, sure = 1, true
	for count < len(words) {
		switch word := words[count]; {
		case among(string(word), t.subcommands):
			count, sure = count+1, true
		case !isFlag(word):
			return count, sure
		default:
			flag := readFlag(t, words[count:])
			if flag.Known {
				count, sure = count+len(flag.Words), true
			} else {
				count, sure = count+1, strings.Contains(string(word), "=")
			}
		}
	}
	return count, sure
}

func isFlag[Word ~string](word Word) bool { return strings.HasPrefix(string(word), "-") }

// readFlag reads the flag that args start with.
func readFlag[Word ~string](t tool, args []Word) Flag[Word] {
	name, value, joined := strings.Cut(string(args[0]), "=")
	bare := name == "--" || among(name, t.bare)
	valued := among(name, t.valued) || among(name, t.naming) || among(name, t.adding)
	flag := Flag[Word]{Name: name, Value: Word(value), Words: args[:1], Known: valued || bare && !joined}
	takesValue := valued || !bare && t.registry == spec.OCI && dockerTakesValue(name)
	if takesValue && !joined && len(args) > 1 {
		flag.Value, flag.Words = args[1], args[:2]
	}
	return flag
}

// dockerTakesValue guesses for an unknown flag of docker run, nearly all of whose flags take a value.
// Short flags may stand together, as in -itp, and a short one may have its value attached, as in -p80.
func dockerTakesValue(name string) bool {
	return strings.HasPrefix(name, "--") || len(strings.TrimLeft(name[1:], "itdPq")) == 1
}
