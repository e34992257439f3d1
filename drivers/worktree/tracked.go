package worktree

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/program"
)

// maxScans is how many questions are worth a pass over the index each, before one process answers them all.
const maxScans = 32

// Tracks reports whether git tracks the file at a real path, or any file below
// it. Where that cannot be told, the answer is yes.
func (t *Tree) Tracks(real string) bool {
	name := t.Relative(real)
	if t.asked++; t.asked == 1 {
		t.index = t.plainIndex()
	}
	if t.index != nil && (len(t.index) == 0 || t.asked <= maxScans && !bytes.Contains(t.index, []byte(name))) {
		return false
	}
	tracked, err := t.tracked()
	_, exact := slices.BinarySearch(tracked, name)
	below, _ := slices.BinarySearch(tracked, name+"/")
	return err != nil || exact || name == "." || below < len(tracked) && strings.HasPrefix(tracked[below], name+"/")
}

// plainIndex gives nil for an index that is compressed, split or sparse, and no bytes where there is none yet.
func (t *Tree) plainIndex() []byte {
	index, err := t.files.ReadFile(filepath.Join(t.gitDir, "index"), maxFile)
	if disk.IsMissing(err) {
		return []byte{}
	}
	if split, _ := filepath.Glob(filepath.Join(t.gitDir, "sharedindex.*")); len(index) <= 8 || index[7] >= 4 || split != nil || bytes.Contains(index, []byte("sdir")) {
		return nil
	}
	return index
}

func (t *Tree) list() ([]string, error) {
	git, err := program.Find(t.host, t.Root, "git")
	if err != nil {
		return nil, err
	}
	list := exec.Command(git, "--git-dir", t.gitDir, "--work-tree", t.Root, "-c", "core.fsmonitor=false", "ls-files", "-z")
	list.Dir, list.Env = t.Root, t.host.Without("GIT_INDEX_FILE").Env
	out, err := list.Output()
	return slices.Sorted(strings.SplitSeq(string(out), "\x00")), err
}
