package resolve

import (
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/sign"
	"github.com/loadout/loadout/drivers/source"
	"github.com/loadout/loadout/spec"
)

func TestEveryListOfSignersMustAccept(t *testing.T) {
	dir := t.TempDir()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	write := func(name string, data []byte) string {
		path := filepath.Join(dir, name)
		check(disk.Replace(path, data, false))
		return path
	}
	newSigner := func() *sign.Signer {
		_, private, _ := ed25519.GenerateKey(nil)
		block, err := ssh.MarshalPrivateKey(private, "")
		check(err)
		signer, err := sign.Load(write("key", pem.EncodeToMemory(block)), nil)
		check(err)
		return signer
	}
	pack := func(folder, name string) []byte {
		data, _, err := source.Pack(source.Folder(new(disk.Tracker), filepath.Join(dir, folder)), nil, 0)
		check(err)
		write(name, data)
		return data
	}
	signer, other := newSigner(), newSigner().Key().Line()
	write("pdf/SKILL.md", []byte("Read a PDF."))
	pack("pdf", "kit/pdf.zip")
	write("kit/extensions.hcl", []byte(`skill "pdf" { source = "./pdf.zip" }`))
	pack("kit", "unsigned.zip")
	signature, err := signer.Sign(pack("kit", "signed.zip"), sign.Package)
	check(err)
	write("signed.zip.sig", signature)
	write("forged.zip.sig", signature)
	check(os.WriteFile(filepath.Join(dir, "forged.zip"), []byte("no archive"), 0o600))
	key := signer.Key().Line()

	for _, c := range []struct {
		name, source string
		own          []string
		policy       [][]string
		failure      string
	}{
		{"all accept, and the inner archive is covered", "./signed.zip", []string{key}, [][]string{{other, key}, {key}}, ""},
		{"a policy alone", "./signed.zip", nil, [][]string{{key}}, ""},
		{"one policy refuses", "./signed.zip", []string{key}, [][]string{{key}, {other}}, "rejected by a policy's signers"},
		{"an empty list", "./signed.zip", nil, [][]string{{}}, "no key is accepted"},
		{"the block refuses", "./signed.zip", []string{other}, [][]string{{key}}, "not an accepted key"},
		{"no signature", "./unsigned.zip", nil, [][]string{{key}}, "put unsigned.zip.sig beside it"},
		{"an archive in a folder", "./kit", nil, [][]string{{key}}, "put pdf.zip.sig beside it"},
		{"checked before it is unpacked", "./forged.zip", []string{key}, nil, "does not fit the content"},
	} {
		t.Run(c.name, func(t *testing.T) {
			d := &spec.Declaration{
				Address: "package.kit", Enabled: true, Source: spec.Source{Location: c.source}, Signers: c.own,
			}
			r := Resolver{
				Manifest: &spec.Manifest{Items: []*spec.Declaration{d}, Sources: map[string][]byte{}},
				Dir:      dir, Files: new(disk.Tracker), Store: &source.Store{Offline: true}, Signers: c.policy,
			}
			items, err := r.Resolve(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			last := items[len(items)-1]
			if c.failure == "" && (last.Address != "skill.pdf" || last.Failure != nil ||
				last.SignedBy != signer.Key().String()) ||
				c.failure != "" && (!strings.Contains(fmt.Sprint(last.Failure), c.failure) || last.SignedBy != "") {
				t.Errorf("%s: signed by %q, failure %v; want the failure %q", last.Address, last.SignedBy, last.Failure, c.failure)
			}
		})
	}
}
