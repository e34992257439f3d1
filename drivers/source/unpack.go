package source

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
)

const (
	unpackedMB = 200
	maxEntries = 20000
)

// Unpack reads a zip or a gzipped tar. Where all of it lies in one folder, that
// folder is the root. published is for a package from a registry, in which a
// link that stays inside is copied; in any other archive a link is refused.
func Unpack(data []byte, maxMB int, published bool) (*Snapshot, error) {
	return new(archiveMemory).unpack(data, maxMB, published)
}

func (m *archiveMemory) unpack(data []byte, maxMB int, published bool) (*Snapshot, error) {
	m.unpacking.Lock()
	defer m.unpacking.Unlock()
	u := unpacker{root: newFolder(""), limitMB: max(unpackedMB, maxMB), links: published}
	u.hold = func(size int64) error { return m.add(size, maxMB) }
	var err error
	switch {
	case bytes.HasPrefix(data, []byte("PK")):
		err = u.zip(data)
	case bytes.HasPrefix(data, []byte("\x1f\x8b")):
		err = u.tar(data)
	default:
		err = errors.New("it is neither a zip nor a gzipped tar; check that the download is the archive itself")
	}
	if err != nil {
		return nil, err
	}
	root := u.root.unwrapped()
	return &Snapshot{
		root:  func() (node, error) { return root, nil },
		rules: rules{copyLinks: published, checkNames: true, raisable: !published},
	}, nil
}

type unpacker struct {
	root    *packedNode
	limitMB int
	links   bool
	entries int
	bytes   uint64
	// hold counts memory that the archive keeps.
	hold func(size int64) error
}

func damaged(err error) error {
	return fmt.Errorf("the archive is damaged (%w); get or make it again", err)
}

func (u *unpacker) zip(data []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return damaged(err)
	}
	for _, file := range archive.File {
		if file.Flags&1 != 0 {
			return errors.New("the archive is encrypted; make it again without a password")
		}
		// Windows tools write backslashes. The reader holds content to its declared size.
		name, mode := strings.ReplaceAll(file.Name, `\`, "/"), file.Mode()
		if strings.HasSuffix(name, "/") {
			mode |= fs.ModeDir
		}
		n, err := u.add(name, mode, file.UncompressedSize64)
		if err != nil {
			return err
		}
		n.content = func() ([]byte, error) {
			content, err := file.Open()
			if err != nil {
				return nil, damaged(err)
			}
			defer content.Close()
			data := bytes.NewBuffer(make([]byte, 0, file.UncompressedSize64+bytes.MinRead))
			if _, err := data.ReadFrom(content); err != nil {
				return nil, damaged(err)
			}
			return data.Bytes(), nil
		}
	}
	return nil
}

func (u *unpacker) tar(data []byte) error {
	stream, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return damaged(err)
	}
	// Headers and padding are bounded too, not only content.
	archive := tar.NewReader(io.LimitReader(stream, int64(u.limitMB)<<20+maxEntries*4096))
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return damaged(err)
		}
		mode := header.FileInfo().Mode()
		switch header.Typeflag {
		case tar.TypeXGlobalHeader:
			continue
		case tar.TypeLink:
			return fmt.Errorf("%s is a hard link; make the archive again with a copy in its place", shown(header.Name))
		}
		n, err := u.add(header.Name, mode, uint64(header.Size))
		if err != nil {
			return err
		}
		if err := u.hold(header.Size + int64(len(header.Linkname))); err != nil {
			return err
		}
		content := []byte(header.Linkname)
		if n.kind == kindFile {
			content = make([]byte, header.Size)
			if _, err := io.ReadFull(archive, content); err != nil {
				return damaged(err)
			}
		}
		n.content = func() ([]byte, error) { return content, nil }
	}
}

// add checks one entry, and gives it its place in the tree.
func (u *unpacker) add(name string, mode fs.FileMode, size uint64) (*packedNode, error) {
	const again = "; make the archive again without it"
	parts := slices.DeleteFunc(strings.Split(name, "/"), func(part string) bool { return part == "" || part == "." })
	n := new(packedNode)
	n.meta = meta{kind: kindOf(mode), exec: mode&0o100 != 0, size: int64(size)}
	isAbsolute := strings.HasPrefix(name, "/") || len(name) > 1 && name[1] == ':'
	u.entries++
	u.bytes += min(size, 1<<50)
	switch {
	case u.entries > maxEntries:
		return nil, fmt.Errorf("the archive holds more than the limit of %d entries", maxEntries)
	case u.bytes > uint64(u.limitMB)<<20:
		return nil, fmt.Errorf("the archive unpacks to more than the limit of %d MB; raise max_mb", u.limitMB)
	case isAbsolute || slices.Contains(parts, "..") || strings.Contains(name, `\`):
		return nil, fmt.Errorf("%s leads outside the archive%s", shown(name), again)
	case len(parts) > maxDepth:
		return nil, fmt.Errorf("the archive has folders nested deeper than the limit of %d", maxDepth)
	case n.kind == kindLink && !u.links:
		return nil, fmt.Errorf("%s is a symbolic link; make the archive again with a copy in its place", shown(name))
	case n.kind == kindSpecial:
		return nil, fmt.Errorf("%s is not a regular file or a folder%s", shown(name), again)
	case len(parts) == 0 || slices.ContainsFunc(parts, isArchiveLitter):
		return n, nil
	}
	dir := u.root
	for i, part := range parts {
		isFile := i == len(parts)-1 && n.kind != kindDir
		next := dir.entries[foldName(part)]
		if next == nil {
			// A part keeps the whole name in memory.
			if err := u.hold(entryCost + 2*int64(len(name))); err != nil {
				return nil, err
			}
		}
		switch {
		case next == nil && isFile:
			n.name, next = part, n
		case next == nil:
			next = newFolder(part)
		case next.name != part:
			return nil, fmt.Errorf("%s is the same name as %q on macOS or Windows; rename one", shown(name), shown(next.name))
		case isFile || next.kind != kindDir:
			return nil, fmt.Errorf("%s is in the archive twice; make the archive again with one", shown(name))
		}
		dir.entries[foldName(part)], dir = next, next
	}
	return n, nil
}

// isArchiveLitter reports a file that git or the OS left in a folder, and that an archiver packed with it.
func isArchiveLitter(name string) bool {
	return isClutter(name) || name == "__MACOSX" || strings.HasPrefix(name, "._")
}

// packedNode is an entry of an archive, whose folders are filled as it is read.
type packedNode struct {
	fixedFile
	// entries is keyed by folded name.
	entries map[string]*packedNode
	// wrapper marks the one top folder, which a path may name or leave out.
	wrapper bool
}

func newFolder(name string) *packedNode {
	return &packedNode{fixedFile: fixedFile{meta: meta{name: name, kind: kindDir}}, entries: map[string]*packedNode{}}
}

func (n *packedNode) unwrapped() *packedNode {
	for _, only := range n.entries {
		if len(n.entries) == 1 && only.kind == kindDir && only.name[0] != '.' {
			only.wrapper = true
			return only
		}
	}
	return n
}

func (n *packedNode) child(name string) (node, error) {
	if found := n.entries[foldName(name)]; found != nil && found.name == name {
		return found, nil
	}
	if n.wrapper && name == n.name {
		return &packedNode{fixedFile: n.fixedFile, entries: n.entries}, nil
	}
	return nil, fs.ErrNotExist
}

func (n *packedNode) children() ([]node, error) {
	var children []node
	for _, key := range slices.Sorted(maps.Keys(n.entries)) {
		children = append(children, n.entries[key])
	}
	return children, nil
}
