// Package sign makes and checks signatures in the SSH signature format, that of
// `ssh-keygen -Y sign` and of git. It never decides whom to trust: the caller
// gives the keys.
package sign

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"
	"unicode"

	"golang.org/x/crypto/ssh"
)

// Key is a public key, with the limits that its line sets.
type Key struct {
	public  ssh.PublicKey
	comment string
	// namespaces holds the patterns of an allowed_signers line, or is nil.
	namespaces    []string
	after, before time.Time
}

// String gives the fingerprint, as ssh-keygen -l prints it, and the comment.
func (k Key) String() string {
	if k.public == nil {
		return "no key"
	}
	if k.comment == "" {
		return ssh.FingerprintSHA256(k.public)
	}
	return ssh.FingerprintSHA256(k.public) + " (" + k.comment + ")"
}

// Line gives the key as a .pub file has it, without a comment.
func (k Key) Line() string { return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(k.public))) }

func (k Key) is(public ssh.PublicKey) bool { return bytes.Equal(k.public.Marshal(), public.Marshal()) }

// ParseKeys reads a public key line, or an authorized_keys or allowed_signers
// file. It gives at least one key, and skips no line that it cannot read.
func ParseKeys(text string) ([]Key, error) {
	if strings.Contains(text, "PRIVATE KEY-----") {
		return nil, errors.New("it is a private key; give the public one, from the .pub file beside it")
	}
	lines := strings.Split(strings.TrimRight(strings.TrimPrefix(text, "\ufeff"), "\r\n"), "\n")
	var keys []Key
	for i, line := range lines {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		key, err := parseLine(line)
		if err != nil && len(lines) > 1 {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		} else if err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	if keys == nil {
		return nil, errNoKey
	}
	return keys, nil
}

var errNoKey = errors.New(`it is not an SSH public key; give the line of a .pub file, such as "ssh-ed25519 AAAA..."`)

func parseLine(line string) (Key, error) {
	public, comment, options, _, err := ssh.ParseAuthorizedKey([]byte(line))
	principals := ""
	if err != nil {
		// An allowed_signers line may have both principals and options before its key.
		var rest string
		principals, rest = firstField(line)
		if public, comment, options, _, err = ssh.ParseAuthorizedKey([]byte(rest)); err != nil {
			return Key{}, errNoKey
		}
	}
	if _, is := public.(*ssh.Certificate); is {
		return Key{}, errors.New("it is a certificate; give the signer's own public key")
	}
	key := Key{public: public}
	for _, option := range options {
		name, value, _ := strings.Cut(option, "=")
		value = strings.Trim(value, `"`)
		switch strings.ToLower(name) {
		case "cert-authority":
			err = errors.New("it is a certificate authority, which is not supported; list each signer's own public key")
		case "namespaces":
			key.namespaces = strings.Split(value, ",")
		case "valid-after":
			key.after, err = parseTime(value)
		case "valid-before", "expiry-time":
			key.before, err = parseTime(value)
		default:
			if principals == "" && strings.Contains(name, "@") {
				principals = strings.Trim(name, `"`)
			}
		}
		if err != nil {
			return Key{}, err
		}
	}
	if comment == "" {
		comment = principals
	}
	key.comment = printable(comment)
	return key, nil
}

// firstField cuts a line at the first blank outside quotes.
func firstField(line string) (field, rest string) {
	quoted := false
	for i, c := range line {
		if c == '"' {
			quoted = !quoted
		} else if !quoted && (c == ' ' || c == '\t') {
			return strings.Trim(line[:i], `"`), line[i:]
		}
	}
	return line, ""
}

func printable(text string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsPrint(c) {
			return c
		}
		return -1
	}, text)
}

// parseTime reads YYYYMMDD[HHMM[SS]], in local time unless it ends in Z.
func parseTime(text string) (time.Time, error) {
	const layout = "20060102150405"
	zone := time.Local
	if cut, found := strings.CutSuffix(strings.ToUpper(text), "Z"); found {
		text, zone = cut, time.UTC
	}
	if n := len(text); n == 8 || n == 12 || n == 14 {
		if at, err := time.ParseInLocation(layout[:n], text, zone); err == nil {
			return at, nil
		}
	}
	return time.Time{}, errors.New("its validity is not a time; write YYYYMMDD, or YYYYMMDDHHMM")
}

// refusal says why the key's own line rules a signature out, or is "".
func (k Key) refusal(namespace string, now time.Time) string {
	allowed := k.namespaces == nil
	for _, pattern := range k.namespaces {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if matched, _ := path.Match(pattern, namespace); matched {
			allowed = !negated
			if negated {
				break
			}
		}
	}
	switch {
	case !allowed:
		return fmt.Sprintf("is not accepted for the namespace %q", namespace)
	case now.Before(k.after):
		return "is accepted only from " + k.after.Format(time.DateOnly)
	case !k.before.IsZero() && now.After(k.before):
		return "expired on " + k.before.Format(time.DateOnly)
	}
	return ""
}
