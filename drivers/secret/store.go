// Package secret keeps a user's secrets and sign-ins, resolves the references
// in a server's definition, and masks their values in text. It writes a value
// to disk only where the user asked for a file, and puts none in an error.
package secret

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/loadout/loadout/spec"
)

// MaxValue is the size of the largest secret, in bytes.
const MaxValue = 64 << 10

// Place is where a value is kept.
type Place string

// The places.
const (
	Keyring Place = "keyring"
	File    Place = "file"
	Memory  Place = "memory"
)

// Missing is the error for a value that only the user can supply. Its text
// says the next step.
type Missing struct {
	Cause, Next string
	// Err is ErrNotFound, ErrNoKeyring or nil.
	Err error
}

func (m *Missing) Error() string { return m.Cause + "; " + m.Next }
func (m *Missing) Unwrap() error { return m.Err }

// The causes of a Missing that callers tell apart.
var (
	ErrNotFound  = errors.New("no such secret")
	ErrNoKeyring = errors.New("no OS keyring is available")
)

// Store holds one user's secrets and sign-ins. It is safe for concurrent use.
type Store struct {
	dir  string
	ring func() (ring, error)

	mu   sync.Mutex
	held map[string]string
	// unshared is the lock of the slots that no other process sees.
	unshared sync.Mutex
}

// Open touches nothing until the store is used.
func Open(host spec.Host) *Store {
	return &Store{
		dir:  filepath.Join(host.StateDir(), "secrets"),
		ring: func() (ring, error) { return openRing(host) },
		held: map[string]string{},
	}
}

const secretPrefix = "secret/"

func (s *Store) secret(name string) Slot { return Slot{s, secretPrefix + name} }

// CheckName refuses a name that Set would refuse. It does not repeat the name,
// which may be a mistyped NAME=value.
func CheckName(name string) error {
	odd := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("_-./", r)
	}
	if name == "" || len(name) > 128 || strings.ContainsFunc(name, odd) {
		return errors.New("a secret's name has 1 to 128 letters, digits and _ - . /; give the name alone, and the value on standard input")
	}
	return nil
}

// CheckValue refuses what a variable or a header could not carry.
func CheckValue(value string) error {
	switch {
	case len(value) > MaxValue:
		return fmt.Errorf("the value is over the limit of %d KB; keep it in a file of its own and pass the server its path", MaxValue>>10)
	case !utf8.ValidString(value) || strings.Contains(value, "\x00"):
		return errors.New("the value is not UTF-8 text; convert it if it was saved as UTF-16, or encode it as base64")
	}
	return nil
}

// Get gives the value of secret(name).
func (s *Store) Get(name string) (string, error) {
	value, err := s.secret(name).read(true)
	set := "run `loadout secret set " + name
	switch {
	case errors.Is(err, ErrNotFound):
		return "", &Missing{"secret " + name + " is not set", set + "`", ErrNotFound}
	case errors.Is(err, ErrNoKeyring):
		return "", &Missing{"secret " + name + " cannot be read: " + ErrNoKeyring.Error(), set + " --file` to keep it in a file that only you can read", ErrNoKeyring}
	}
	return value, err
}

// Set keeps a value in the keyring, or in a file where toFile is true or the
// secret is in one already.
func (s *Store) Set(name, value string, toFile bool) (Place, error) {
	if err := s.CanSet(name, toFile); err != nil {
		return "", err
	}
	return s.secret(name).Write(value, toFile)
}

// CanSet fails as Set would, before anyone has typed the value.
func (s *Store) CanSet(name string, toFile bool) error {
	if err := CheckName(name); err != nil {
		return err
	}
	_, err := s.secret(name).Target(toFile)
	if errors.Is(err, ErrNoKeyring) {
		return &Missing{ErrNoKeyring.Error() + ", so nothing was saved", "run `loadout secret set " + name + " --file` to keep it in a file that only you can read", ErrNoKeyring}
	}
	return err
}

// Remove deletes a secret from wherever it is.
func (s *Store) Remove(name string) error {
	found, err := s.secret(name).Remove()
	if err == nil && !found {
		return &Missing{"secret " + name + " is not set", "`loadout secret list` shows those that are", ErrNotFound}
	}
	return err
}

// Entry describes a secret without its value.
type Entry struct {
	Name  string `json:"name"`
	Place Place  `json:"place"`
}

// List gives the secrets by name. It does not open the keyring.
func (s *Store) List() ([]Entry, error) {
	files, err := os.ReadDir(s.dir)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%w; loadout keeps the names of secrets there: make it readable", err)
	}
	entries := []Entry{}
	for _, file := range files {
		if filepath.Ext(file.Name()) != ".json" {
			continue
		}
		r, err := readRecord(filepath.Join(s.dir, file.Name()))
		if err != nil {
			return nil, err
		}
		if name, ok := strings.CutPrefix(r.Key, secretPrefix); ok {
			entries = append(entries, Entry{name, r.Place})
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, nil
}

// SignIn is the slot for the sign-in to one URL. Its key is a digest, since a
// URL may itself hold a secret.
func (s *Store) SignIn(url string) Slot { return Slot{s, "sign-in/" + digest(url)} }

type handover struct {
	Key   string `json:"key"`
	Value string `json:"value,omitempty"`
}

// Hold keeps in memory a sign-in that another process made with Slot.Handover.
// It ignores anything else.
func (s *Store) Hold(credential []byte) {
	var h handover
	if json.Unmarshal(credential, &h) != nil || !strings.HasPrefix(h.Key, "sign-in/") {
		return
	}
	s.hold(h.Key, h.Value)
}

func (s *Store) hold(key, value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if value == "" {
		delete(s.held, key)
	} else {
		s.held[key] = value
	}
}

func (s *Store) holding(key string) (string, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	value, ok := s.held[key]
	return value, ok
}
