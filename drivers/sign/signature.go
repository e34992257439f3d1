package sign

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hiddeco/sshsig"

	"github.com/loadout/loadout/spec"
)

// The namespaces, which keep a signature for one purpose from serving another.
const (
	Package = "loadout"
	// File is the one that ssh-keygen's manual suggests for any file.
	File = "file"
	Git  = "git"
)

// Suffix makes the name of a file's signature, and MaxSize bounds that signature.
const (
	Suffix  = ".sig"
	MaxSize = 1 << 20
)

var (
	errMalformed = errors.New("the signature is damaged, or not in the SSH format; sign again with an SSH key")
	errSHA1      = errors.New("the signature rests on SHA-1, which can be forged; sign again with a current OpenSSH")
)

// Verify gives the one of keys that signed message in that namespace. Its error
// says which key was seen and which are accepted. Where Package is asked for,
// File does as well.
func Verify(message, armored []byte, namespace string, keys []Key) (Key, error) {
	signature, err := sshsig.Unarmor(spec.PlainText(armored))
	// The library has no error value for an RSA signature that rests on SHA-1.
	if err != nil && strings.Contains(err.Error(), `format "ssh-rsa"`) {
		return Key{}, errSHA1
	} else if err != nil {
		return Key{}, errMalformed
	}
	seen, signedFor := Key{public: signature.PublicKey}, signature.Namespace
	switch {
	case signature.Signature.Format == "ssh-dss":
		return Key{}, errSHA1
	case sshsig.Verify(bytes.NewReader(message), signature, seen.public, signature.HashAlgorithm, signedFor) != nil:
		return Key{}, fmt.Errorf(
			"the signature by %s does not fit the content, so one of the two has changed; get both again (%s)",
			seen, Accepted(keys))
	case signedFor != namespace && (namespace != Package || signedFor != File):
		return Key{}, fmt.Errorf(
			"the signature by %s is for the namespace %.40q; sign again with the namespace %q", seen, signedFor, namespace)
	}
	refusal := "is not an accepted key"
	for _, key := range keys {
		if !key.is(seen.public) {
			continue
		}
		if refusal = key.refusal(signedFor, time.Now()); refusal == "" {
			return key, nil
		}
	}
	return Key{}, fmt.Errorf("it is signed by %s, which %s; %s", seen, refusal, Accepted(keys))
}

// Accepted lists keys, for the end of a refusal.
func Accepted(keys []Key) string {
	if len(keys) == 0 {
		return "no key is accepted"
	}
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = key.String()
	}
	return "accepted: " + strings.Join(names, ", ")
}
