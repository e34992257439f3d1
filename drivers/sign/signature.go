package sign

import (
	"bytes"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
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

const (
	magic = "SSHSIG"
	begin = "-----BEGIN SSH SIGNATURE-----"
	end   = "-----END SSH SIGNATURE-----"
)

// envelope is what follows the magic in a signature; see PROTOCOL.sshsig of OpenSSH.
type envelope struct {
	Version   uint32
	PublicKey []byte
	Namespace string
	Reserved  string
	Hash      string
	Signature []byte
}

// signed gives the bytes that the key signs, or nil for an unknown hash.
func (e *envelope) signed(message []byte) []byte {
	var digest []byte
	switch e.Hash {
	case "sha256":
		sum := sha256.Sum256(message)
		digest = sum[:]
	case "sha512":
		sum := sha512.Sum512(message)
		digest = sum[:]
	default:
		return nil
	}
	return append([]byte(magic), ssh.Marshal(struct {
		Namespace, Reserved, Hash string
		Digest                    []byte
	}{e.Namespace, "", e.Hash, digest})...)
}

func (e *envelope) armor() []byte {
	const width = 70
	text := base64.StdEncoding.AppendEncode(nil, append([]byte(magic), ssh.Marshal(e)...))
	lines := bytes.Join(slices.Collect(slices.Chunk(text, width)), []byte("\n"))
	return fmt.Appendf(nil, "%s\n%s\n%s\n", begin, lines, end)
}

var errMalformed = errors.New("the signature is damaged, or not in the SSH format; sign again with an SSH key")

func unarmor(armored []byte) (*envelope, error) {
	_, body, began := strings.Cut(string(armored), begin)
	body, _, ended := strings.Cut(body, end)
	blob, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(body), ""))
	blob, marked := bytes.CutPrefix(blob, []byte(magic))
	e := new(envelope)
	if !began || !ended || err != nil || !marked || ssh.Unmarshal(blob, e) != nil || e.Version != 1 {
		return nil, errMalformed
	}
	return e, nil
}

// Verify gives the one of keys that signed message in that namespace. Its error
// says which key was seen and which are accepted. Where Package is asked for,
// File does as well.
func Verify(message, armored []byte, namespace string, keys []Key) (Key, error) {
	e, err := unarmor(armored)
	if err != nil {
		return Key{}, err
	}
	public, err := ssh.ParsePublicKey(e.PublicKey)
	signed, signature := e.signed(message), new(ssh.Signature)
	if err != nil || signed == nil || ssh.Unmarshal(e.Signature, signature) != nil {
		return Key{}, errMalformed
	}
	seen := Key{public: public}
	switch {
	case signature.Format == ssh.KeyAlgoRSA || signature.Format == "ssh-dss":
		return Key{}, fmt.Errorf("the signature by %s rests on SHA-1, which can be forged; sign again with a current OpenSSH", seen)
	case public.Verify(signed, signature) != nil:
		return Key{}, fmt.Errorf("the signature by %s does not fit the content, so one of the two has changed; get both again (%s)", seen, Accepted(keys))
	case e.Namespace != namespace && (namespace != Package || e.Namespace != File):
		return Key{}, fmt.Errorf("the signature by %s is for the namespace %.40q; sign again with the namespace %q", seen, e.Namespace, namespace)
	}
	refusal := "is not an accepted key"
	for _, key := range keys {
		if !key.is(public) {
			continue
		}
		if refusal = key.refusal(e.Namespace, time.Now()); refusal == "" {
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
