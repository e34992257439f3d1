package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/loadout/loadout/catalog"
	"github.com/loadout/loadout/catalog/search"
	"github.com/loadout/loadout/cmd/internal/view"
	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/reconcile/declare"
	"github.com/loadout/loadout/spec"
)

func (s *session) completionCommand() *cli.Command {
	return &cli.Command{
		Name:      "completion",
		Usage:     "print the script that makes a shell complete commands and names",
		ArgsUsage: strings.Join(view.Shells(), "|"),
		// The scripts run: loadout completion --word=PARTIAL -- EARLIER WORDS
		Flags: []cli.Flag{&cli.StringFlag{Name: "word", Hidden: true}},
		Action: func(c *cli.Context) error {
			if c.IsSet("word") {
				s.out.Candidates(s.complete(c, c.Args().Slice(), c.String("word")))
				return nil
			}
			if err := operands(c, 1, 1); err != nil {
				return err
			}
			script := view.CompletionScript(c.Args().First())
			if script == "" {
				return fmt.Errorf("there is no completion for %q; choose one of: %s", c.Args().First(), strings.Join(view.Shells(), ", "))
			}
			return s.answer(map[string]any{"format": 1, "script": script}, func() { s.out.Lines(strings.Split(script, "\n")) })
		},
	}
}

// typedLine is a command line up to the word that is being completed.
type typedLine struct {
	path     []string
	commands []*cli.Command
	flags    []cli.Flag
	operands int
	// awaiting is the flag whose value comes next, and literal is set after a "--".
	awaiting string
	literal  bool
}

// follow reads the words as arrange would, and takes over the flags that choose the manifest.
func (s *session) follow(root *cli.App, words []string) typedLine {
	line := typedLine{commands: root.VisibleCommands(), flags: root.VisibleFlags()}
	for _, word := range words {
		name, value, joined := strings.Cut(strings.TrimLeft(word, "-"), "=")
		switch {
		case line.awaiting != "":
			if line.awaiting == "C" {
				s.dir = s.Host.Path(word)
			}
			line.awaiting = ""
		case word == "--" && !line.literal:
			line.literal = true
		case len(word) > 1 && word[0] == '-' && !line.literal:
			if s.user = s.user || name == "user"; name == "C" && joined {
				s.dir = s.Host.Path(value)
			} else if takesValue(word, line.flags, line.commands) {
				line.awaiting = name
			}
		case line.commands == nil:
			line.operands++
		case word != "help":
			i := slices.IndexFunc(line.commands, func(c *cli.Command) bool { return c.HasName(word) })
			if i < 0 {
				return typedLine{}
			}
			command := line.commands[i]
			line.path, line.flags, line.commands = append(line.path, command.Name), append(command.VisibleFlags(), cli.HelpFlag), command.Subcommands
		}
	}
	return line
}

// complete lists what a partial word could become. It reads local files only,
// and whatever is wrong with them just means fewer candidates.
func (s *session) complete(c *cli.Context, words []string, partial string) []view.Candidate {
	line := s.follow(c.App, words)
	var all []view.Candidate
	switch name, value, joined := strings.Cut(partial, "="); {
	case line.awaiting != "":
		all = s.flagValues(c, line.awaiting, "", partial)
	case strings.HasPrefix(partial, "-") && !line.literal && joined:
		all = s.flagValues(c, strings.TrimLeft(name, "-"), name+"=", value)
	case strings.HasPrefix(partial, "-") && !line.literal:
		for _, flag := range line.flags {
			all = append(all, view.Candidate{Word: dashed(flag.Names()[0]), About: strings.ReplaceAll(flag.(cli.DocGenerationFlag).GetUsage(), "`", "")})
		}
	case line.commands != nil:
		for _, command := range line.commands {
			all = append(all, view.Candidate{Word: command.Name, About: command.Usage})
		}
	default:
		all = s.operandValues(c, strings.Join(line.path, " "), line.operands == 0, partial)
	}
	all = slices.DeleteFunc(all, func(candidate view.Candidate) bool { return !strings.HasPrefix(candidate.Word, partial) })
	slices.SortStableFunc(all, func(a, b view.Candidate) int { return strings.Compare(a.Word, b.Word) })
	return slices.CompactFunc(all, func(a, b view.Candidate) bool { return a.Word == b.Word })
}

func (s *session) flagValues(c *cli.Context, flag, prefix, partial string) []view.Candidate {
	switch flag {
	case "apps":
		return candidates(prefix+partial[:strings.LastIndex(partial, ",")+1], app.Builtin.Names())
	case "kind":
		return candidates(prefix, strings.Fields(spec.Join(spec.Kinds, " ")))
	case "category":
		return candidates(prefix, search.Categories())
	case "workspace":
		if d := s.quietDraft(c); d != nil {
			return candidates(prefix, slices.Collect(maps.Keys(d.Manifest().Workspaces)))
		}
	}
	return nil
}

func (s *session) operandValues(c *cli.Context, command string, first bool, partial string) (all []view.Candidate) {
	switch command {
	case "remove", "update", "show", "enable", "disable":
		d := s.quietDraft(c)
		if d == nil || command == "show" && !first {
			return nil
		}
		addresses := d.Manifest().Addresses()
		if command == "enable" || command == "disable" {
			addresses = d.Targets(s.dir)
		}
		for _, address := range addresses {
			// The commands take a bare name too.
			if _, isFile := address.File(); !isFile && !strings.HasPrefix(string(address), partial) {
				all = append(all, view.Candidate{Word: address.Name(), About: string(address)})
			} else {
				all = append(all, view.Candidate{Word: string(address)})
			}
		}
	case "run", "tools", "call", "logs", "login", "logout", "reconnect":
		if d := s.quietDraft(c); d != nil && first {
			for _, address := range d.Brought() {
				if address.Kind() == spec.KindServer {
					all = append(all, view.Candidate{Word: address.Name()})
				}
			}
		}
	case "add":
		if first && strings.HasPrefix(partial, "registry:") {
			return s.cachedEntries(c)
		}
		prefix := ""
		if strings.HasPrefix(partial, "catalog:") {
			prefix = "catalog:"
		}
		for _, entry := range catalog.Entries().Items {
			if first {
				all = append(all, view.Candidate{Word: prefix + entry.Address.Name(), About: entry.Listing.Summary})
			}
		}
	case "import":
		return candidates("", app.Builtin.Names())
	case "completion":
		if first {
			return candidates("", view.Shells())
		}
	}
	return all
}

// quietDraft reads the manifest that the command would work on, or gives nil.
func (s *session) quietDraft(c *cli.Context) *declare.Draft {
	quiet := *s
	quiet.err = view.New(io.Discard, s.Host)
	r, err := quiet.manifest(c)
	if err != nil {
		return nil
	}
	d, _ := declare.Open(r) // A fault would be printed over the prompt.
	return d
}

func candidates(prefix string, words []string) []view.Candidate {
	list := make([]view.Candidate, len(words))
	for i, word := range words {
		list[i].Word = prefix + word
	}
	return list
}
