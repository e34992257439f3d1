package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/loadout/loadout/cmd/internal/view"
	"github.com/loadout/loadout/drivers/secret"
	"github.com/loadout/loadout/reconcile/signin"
	"github.com/loadout/loadout/reconcile/target"
	"github.com/loadout/loadout/spec"
)

func fileFlag() cli.Flag {
	return flag("file", "keep it in a file that only you can read, in place of the OS keyring")
}

// secretsOf gives the manifest whose secrets a command is about: the project that is here, or else the user's.
func (s *session) secretsOf() (*target.Target, error) {
	if s.Host.Home == "" {
		return &target.Target{Target: spec.Target{Host: s.Host, Scope: spec.UserScope}}, nil
	}
	t, _, err := target.Choose(s.Host, s.dir, s.user || s.from != "", target.InstalledOrUser)
	return t, err
}

func (s *session) setSecret(c *cli.Context) error {
	if c.NArg() > 1 {
		return errors.New("a value is never taken from an argument, which shell history and other users can see; " +
			"run `loadout secret set NAME` and type or pipe it")
	}
	name := c.Args().First()
	t, err := s.secretsOf()
	if err := cmp.Or(checkArguments(c), secret.CheckName(name), err); err != nil {
		return err
	}
	store := t.Secrets()
	if err := store.CanSet(name, c.Bool("file")); err != nil {
		return err
	}
	saved := view.SecretChange{Format: 1, Name: name, Scope: store.Scope(), Before: store.Owner(name)}
	value, err := s.readSecret(c.Context, saved.Prompt())
	if err != nil {
		return err
	}
	if err := t.Register(c.Context); err != nil {
		return err
	}
	if saved.Place, err = store.Set(name, value, c.Bool("file")); err != nil {
		return err
	}
	saved.Reconnected = signin.Wake(c.Context, s.Host, s.dir, name, saved.Scope)
	return s.answer(saved, func() { s.out.SecretSaved(saved) })
}

func (s *session) listSecrets(c *cli.Context) error {
	t, err := s.secretsOf()
	if err != nil {
		return err
	}
	entries, err := t.Secrets().List()
	if err != nil {
		return err
	}
	return s.answer(fields{"secrets": entries}, func() { s.out.Secrets(entries) })
}

func (s *session) removeSecret(c *cli.Context) error {
	name := c.Args().First()
	t, err := s.secretsOf()
	if err := cmp.Or(secret.CheckName(name), err); err != nil {
		return err
	}
	store := t.Secrets()
	if err := store.Remove(name); err != nil {
		return err
	}
	removed := view.SecretChange{Format: 1, Name: name, Scope: store.Scope(), Removed: true, After: store.Owner(name)}
	return s.answer(removed, func() { s.out.SecretRemoved(removed) })
}

// readSecret takes all of standard input, or a line typed unseen at a terminal.
func (s *session) readSecret(ctx context.Context, prompt string) (string, error) {
	read := io.ReadAll
	if s.interactive() {
		// In its usual mode a terminal cuts a line off after 1,024 or 4,096 bytes.
		before, err := term.MakeRaw(int(s.In.Fd()))
		if err != nil {
			return "", err
		}
		defer func() {
			_ = term.Restore(int(s.In.Fd()), before)
			s.err.Lines("")
			_ = s.err.Flush()
		}()
		if err := s.err.Prompt(prompt); err != nil {
			return "", err
		}
		read = readTyped
	}
	data, err := interruptible(ctx, func() ([]byte, error) { return read(io.LimitReader(s.In, 2*secret.MaxValue)) })
	if err != nil {
		return "", err
	}
	value := strings.TrimRight(strings.TrimPrefix(string(data), "\ufeff"), "\r\n")
	if value == "" {
		return "", errors.New("no value was given, so nothing was saved; type it at the prompt, or pipe it to standard input")
	}
	return value, secret.CheckValue(value)
}

// readTyped reads a raw terminal up to Enter. A line break in the middle of
// one read is pasted, and belongs to the value.
func readTyped(in io.Reader) (line []byte, _ error) {
	const interrupt, endOfInput, eraseLine, erase = 0x03, 0x04, 0x15, 0x7f
	for chunk := make([]byte, 4096); ; {
		n, err := in.Read(chunk)
		for _, c := range chunk[:n] {
			switch c {
			case interrupt:
				return nil, errors.New("interrupted; nothing was saved")
			case endOfInput:
				return line, nil
			case eraseLine:
				line = nil
			case erase, '\b':
				_, size := utf8.DecodeLastRune(line)
				line = line[:len(line)-size]
			case '\r':
				line = append(line, '\n')
			default:
				line = append(line, c)
			}
		}
		if errors.Is(err, io.EOF) || n > 0 && (chunk[n-1] == '\r' || chunk[n-1] == '\n') {
			return line, nil
		} else if err != nil {
			return nil, fmt.Errorf("reading the terminal: %w", err)
		}
	}
}
