package sign

import (
	"bytes"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"
)

// Signer holds a private key.
type Signer struct{ private ssh.Signer }

// Load reads a private key file. passphrase is called only for a key that has
// one, and is nil where nobody can be asked.
func Load(path string, passphrase func() ([]byte, error)) (*Signer, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%w; give a private SSH key, or make one with ssh-keygen -t ed25519", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxSize))
	if err != nil {
		return nil, fmt.Errorf("%w; give the file of a private SSH key", err)
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	const byHand = "pack without --sign, then run ssh-keygen -Y sign -n " + Package + " -f KEY FILE.zip"
	private, err := ssh.ParsePrivateKey(data)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		if passphrase == nil {
			return nil, fmt.Errorf(
				"%s has a passphrase, and there is no terminal to ask at; use a terminal, or %s", path, byHand)
		}
		var answer []byte
		if answer, err = passphrase(); err != nil {
			return nil, err
		}
		private, err = ssh.ParsePrivateKeyWithPassphrase(data, answer)
		if len(answer) == 0 || errors.Is(err, x509.IncorrectPasswordError) {
			return nil, fmt.Errorf("that is not the passphrase of %s; try again", path)
		}
	}
	if err == nil && private.PublicKey().Type() != "ssh-dss" {
		return &Signer{private}, nil
	}
	if _, err := ParseKeys(string(data)); err == nil {
		return nil, fmt.Errorf("%s is a public key; give the private one, or for a key in an agent, %s", path, byHand)
	}
	return nil, fmt.Errorf(
		"%s is not a private Ed25519, ECDSA or RSA key; give one, or for a hardware key, %s", path, byHand)
}

// Key is the public half.
func (s *Signer) Key() Key { return Key{public: s.private.PublicKey()} }

// Sign gives the content of a .sig file for message.
func (s *Signer) Sign(message []byte, namespace string) ([]byte, error) {
	signature, err := sshsig.Sign(bytes.NewReader(message), s.private, sshsig.HashSHA512, namespace)
	if err != nil {
		return nil, fmt.Errorf("%s cannot sign: %w; use another key", s.Key(), err)
	}
	return sshsig.Armor(signature), nil
}
