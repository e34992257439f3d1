package source

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/secret/detect"
	"github.com/loadout/loadout/spec"
)

// Pack makes a zip of a local folder, without litter and the real paths in
// omit, and lists its files. The bytes depend only on the files' names,
// content and executable bits. It refuses secrets and hidden text.
func Pack(folder *Snapshot, omit []string, maxMB int) (data []byte, files spec.Tree, err error) {
	packable := &Snapshot{rules: rules{checkNames: true, raisable: true}, root: func() (node, error) {
		root, err := folder.root()
		return packableNode{root, omit}, err
	}}
	walked := &walk{snapshot: packable, limits: Limits{Files: maxEntries, Bytes: int64(max(PackedMB, maxMB)) << 20}}
	tree, err := packable.tree(walked)
	if err != nil {
		return nil, nil, err
	}
	const perEntry = 512 // Its two headers, with a long name.
	out := bytes.NewBuffer(make([]byte, 0, walked.bytes+perEntry*int64(len(tree))))
	archive := zip.NewWriter(out)
	for _, file := range tree {
		if err := packFile(archive, file); err != nil {
			return nil, nil, err
		}
	}
	err = archive.Close()
	return out.Bytes(), tree, err
}

func packFile(archive *zip.Writer, file spec.File) error {
	data, err := file.Read()
	if err == nil {
		err = refuseSecret(file.Path, data)
	}
	if err == nil {
		err = refuseHidden(file, data)
	}
	if err != nil {
		return err
	}
	// Nothing is compressed, since a compressor's output changes between its releases.
	const firstOf1980 = 1<<5 | 1
	//nolint:staticcheck // Modified adds a field that tools show in local time.
	header := &zip.FileHeader{Name: file.Path, Method: zip.Store, ModifiedDate: firstOf1980}
	mode := fs.FileMode(0o644)
	if file.Exec {
		mode = 0o755
	}
	header.SetMode(mode)
	entry, err := archive.CreateHeader(header)
	if err == nil {
		_, err = entry.Write(data)
	}
	return err
}

// packableNode is a local node that lists only what belongs in a package.
type packableNode struct {
	node
	omit []string
}

func (n packableNode) children() ([]node, error) {
	all, err := n.node.children()
	var kept []node
	for _, child := range all {
		if local := child.(*localNode); !isPackLitter(local.name) && !slices.Contains(n.omit, local.path) {
			kept = append(kept, packableNode{child, n.omit})
		}
	}
	return kept, err
}

// isPackLitter reports what differs between two checkouts of the same work.
func isPackLitter(name string) bool {
	return isArchiveLitter(name) || name == "__pycache__" || strings.EqualFold(name, "desktop.ini") ||
		strings.HasSuffix(name, "~") || name[0] == '.' && strings.HasSuffix(name, ".swp")
}

// refuseSecret refuses a personal settings file, and a file that holds a private key or a token.
func refuseSecret(file string, data []byte) error {
	name := strings.ToLower(path.Base(file))
	isEnv := path.Ext(name) == ".env" || strings.HasPrefix(name, ".env.")
	isExample := slices.ContainsFunc(strings.Split(name, "."), func(part string) bool {
		return part == "example" || part == "sample" || part == "template"
	})
	if isEnv && !isExample || name == spec.LocalFile || name == spec.LocalLockFile {
		return fmt.Errorf("%s holds one person's settings or secrets; move it out of the folder", shown(file))
	}
	line := func(at int) int { return spec.LineAt(data, at) }
	if keys := detect.PrivateKeys(string(data)); keys != nil {
		at := bytes.LastIndex(data[:keys[0].Start], []byte("-----BEGIN"))
		return fmt.Errorf("%s:%d holds a private key; move it out of the folder", shown(file), line(at))
	}
	for _, at := range detect.Tokens(data) {
		// The keys in AWS's manuals end that way.
		if !bytes.HasSuffix(data[:at[1]], []byte("EXAMPLE")) {
			return fmt.Errorf("%s:%d holds what looks like an access token; replace it with a reference to a variable",
				shown(file), line(at[0]))
		}
	}
	return nil
}
