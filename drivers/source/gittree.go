package source

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/loadout/loadout/drivers/source/internal/pack"
	"github.com/loadout/loadout/spec"
)

// maxRecord bounds a commit or a folder's listing, which is read whole.
const maxRecord = 16 << 20

// shortestEntry is the bytes that a file with a name of one letter takes in a folder's listing.
const shortestEntry = 29

// commitSnapshot reaches every file by its hash from the commit, so the content
// is that commit's whoever supplied the pack. It parses commits and trees
// itself, because go-git's object package brings OpenPGP into start-up.
func commitSnapshot(p *pack.Pack, commit string) (*Snapshot, error) {
	data, err := readRecord(p, plumbing.NewHash(commit), plumbing.CommitObject)
	if err != nil {
		return nil, err
	}
	first, _, _ := bytes.Cut(data, []byte("\n"))
	root := &gitNode{meta: meta{kind: kindDir}, pack: p, id: plumbing.NewHash(string(bytes.TrimPrefix(first, []byte("tree "))))}
	if _, err := p.Size(root.id, plumbing.TreeObject); err != nil {
		return nil, err
	}
	return &Snapshot{
		Commit: commit, Committed: commitDate(data), record: data,
		rules: rules{copyLinks: true, checkNames: true},
		root:  func() (node, error) { return root, nil },
	}, nil
}

// commitDate reads the header "committer NAME <MAIL> SECONDS ZONE", or gives zero.
func commitDate(commit []byte) time.Time {
	headers, _, _ := bytes.Cut(commit, []byte("\n\n"))
	_, line, _ := bytes.Cut(headers, []byte("\ncommitter "))
	line, _, _ = bytes.Cut(line, []byte("\n"))
	digits, _, _ := bytes.Cut(bytes.TrimSpace(line[bytes.LastIndexByte(line, '>')+1:]), []byte(" "))
	// 34 bits end within the years that JSON can write.
	seconds, err := strconv.ParseUint(string(digits), 10, 34)
	if err != nil {
		return time.Time{}
	}
	return time.Unix(int64(seconds), 0).UTC()
}

func readRecord(p *pack.Pack, id plumbing.Hash, kind plumbing.ObjectType) ([]byte, error) {
	size, _ := p.Size(id, kind)
	if size > maxRecord {
		return nil, fmt.Errorf("git %s %s is larger than the limit of %s", kind, id, sizeText(maxRecord))
	}
	if err := p.Count(size / shortestEntry); err != nil {
		return nil, err
	}
	return p.Read(id, kind)
}

type gitNode struct {
	meta
	pack *pack.Pack
	id   plumbing.Hash

	// A folder is parsed once, however many paths lead through it.
	once    sync.Once
	entries []node
	byName  map[string]node
	err     error
}

func (n *gitNode) children() ([]node, error) {
	n.once.Do(func() { n.err = n.explain(n.parse()) })
	return n.entries, n.err
}

func (n *gitNode) child(name string) (node, error) {
	if _, err := n.children(); err != nil {
		return nil, err
	}
	if child, ok := n.byName[name]; ok {
		return child, nil
	}
	return nil, fs.ErrNotExist
}

// parse reads entries of the form MODE, space, NAME, NUL, HASH.
func (n *gitNode) parse() error {
	data, err := readRecord(n.pack, n.id, plumbing.TreeObject)
	if err != nil {
		return err
	}
	n.byName = map[string]node{}
	for len(data) > 0 {
		head, rest, _ := bytes.Cut(data, []byte{0})
		digits, name, _ := bytes.Cut(head, []byte(" "))
		mode, err := filemode.New(string(digits))
		if err != nil || len(rest) < len(n.id) {
			return fmt.Errorf("git tree %s is malformed; use another commit", n.id)
		}
		child := &gitNode{meta: metaOf(string(name), mode), pack: n.pack, id: plumbing.Hash(rest)}
		if child.kind == kindFile || child.kind == kindLink {
			if child.size, err = n.pack.Size(child.id, plumbing.BlobObject); err != nil {
				return err
			}
		}
		n.entries, n.byName[child.name] = append(n.entries, child), child
		data = rest[len(n.id):]
	}
	return nil
}

func metaOf(name string, mode filemode.FileMode) meta {
	const typeBits = 0o170000
	switch mode & typeBits {
	case filemode.Regular & typeBits:
		return meta{name: name, kind: kindFile, exec: mode&0o100 != 0}
	case filemode.Dir:
		return meta{name: name, kind: kindDir}
	case filemode.Symlink:
		return meta{name: name, kind: kindLink}
	case filemode.Submodule:
		return meta{name: name, kind: kindSubmodule}
	}
	return meta{name: name, kind: kindSpecial}
}

func (n *gitNode) read() ([]byte, error) {
	data, err := n.pack.Read(n.id, plumbing.BlobObject)
	return data, n.explain(err)
}

func (n *gitNode) file() (spec.File, error) { return fixedFile(n) }

// explain deals with damage that only shows on use: the checksum of the cached
// pack is right, and an object in it is wrong or missing.
func (n *gitNode) explain(err error) error {
	if !errors.Is(err, pack.ErrCorrupt) {
		return err
	}
	n.pack.Drop()
	return fmt.Errorf("%w; the download was discarded, so run the command again", err)
}
