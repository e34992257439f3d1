package worktree

import (
	"bytes"
	"cmp"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/config"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/spec"
)

// Busy names what git is in the middle of in a work tree, and the file that
// shows it. Both are empty where the tree is at rest.
func Busy(files *disk.Tracker, root string) (operation, marker string) {
	dir := gitDir(files, root)
	for _, sign := range [][2]string{
		{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"},
		{"REVERT_HEAD", "revert"}, {"index.lock", "checkout or commit"}, {"HEAD.lock", "checkout or commit"},
	} {
		if _, err := files.Lstat(filepath.Join(dir, sign[0])); err == nil {
			return sign[1], filepath.Join(dir, sign[0])
		}
	}
	return "", ""
}

// Remote is the URL that the current branch pulls from, or else that of origin
// or of the first remote. It is empty where there is none.
func Remote(files *disk.Tracker, root string) string {
	dir := gitDir(files, root)
	data, _ := files.ReadFile(filepath.Join(commonDir(files, dir), "config"), maxFile) // A missing one names no remote.
	settings := config.New()
	if config.NewDecoder(bytes.NewReader(spec.PlainText(data))).Decode(settings) != nil {
		// Any change to a file that cannot be read may be a change of remote.
		return "git-config-" + string(spec.DigestOf(data))[:12]
	}
	remotes := settings.Section("remote")
	url := func(name string) string { return remotes.Subsection(name).Option("url") }
	var first string
	if len(remotes.Subsections) > 0 {
		first = url(remotes.Subsections[0].Name)
	}
	head, _ := files.ReadFile(filepath.Join(dir, "HEAD"), maxFile)
	branch := strings.TrimPrefix(strings.TrimSpace(string(head)), "ref: refs/heads/")
	// A branch may name a URL in place of a remote, as a checked-out pull request from a fork does.
	if upstream := settings.Section("branch").Subsection(branch).Option("remote"); upstream != "" && upstream != "." {
		return cmp.Or(url(upstream), upstream)
	}
	return cmp.Or(url("origin"), first)
}
