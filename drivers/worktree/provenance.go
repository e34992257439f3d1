package worktree

import (
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/config"
)

// FromElsewhere reports whether what is checked out came from somewhere other
// than the branches of the tree's Remote and commits that were made here. A fork's
// branch and a pull request do, unless a branch that pulls from the remote has
// merged them. Where git cannot be asked, the answer is yes.
func (t *Tree) FromElsewhere() bool {
	settings, err := readSettings(t.files, t.gitDir)
	if err != nil {
		return true
	}
	branch, onBranch := currentBranch(t.files, t.gitDir)
	remote := remoteName(settings, branch)
	if onBranch && (remote == "" || pullsBranchOf(settings.Section("branch").Subsection(branch), remote)) {
		return false
	}
	args := slices.Concat([]string{"rev-list", "--ignore-missing", "HEAD", "--not"}, ownBranches(settings, remote))
	others, err := t.output(args...)
	if err != nil || others == "" {
		return err != nil
	}
	// Each line of the log is a commit, and the command that led to it.
	log, err := t.output("log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD")
	madeHere := map[string]bool{}
	for line := range strings.Lines(log) {
		if commit, command, _ := strings.Cut(line, " "); makesCommit(command) {
			madeHere[commit] = true
		}
	}
	return err != nil || slices.ContainsFunc(strings.Fields(others), func(commit string) bool { return !madeHere[commit] })
}

// pullsBranchOf tells a branch of the remote from a pull request, which it serves under refs/pull.
func pullsBranchOf(branch *config.Subsection, remote string) bool {
	return branch.Option("remote") == remote && strings.HasPrefix(branch.Option("merge"), "refs/heads/")
}

// ownBranches gives git's arguments for the remote's branches, and for the local ones that pull from them.
func ownBranches(settings *config.Config, remote string) (args []string) {
	if remote == "" {
		return []string{"--branches"}
	}
	for _, fetch := range settings.Section("remote").Subsection(remote).OptionAll("fetch") {
		from, to, _ := strings.Cut(strings.TrimPrefix(fetch, "+"), ":")
		if !strings.HasPrefix(from, "refs/heads/") {
			args = append(args, "--exclude="+to)
		}
	}
	args = append(args, "--glob=refs/remotes/"+remote)
	for _, branch := range settings.Section("branch").Subsections {
		if pullsBranchOf(branch, remote) {
			args = append(args, "refs/heads/"+branch.Name)
		}
	}
	return args
}

// makesCommit reports whether a line of the reflog tells of a new commit, and not of a move to one that was there.
func makesCommit(message string) bool {
	command, rest, _ := strings.Cut(message, ":")
	return slices.ContainsFunc([]string{"commit", "cherry-pick", "revert"}, func(name string) bool {
		return strings.HasPrefix(command, name)
	}) || slices.ContainsFunc([]string{"(pick)", "(reword)", "(squash)", "(fixup)", "(continue)"}, func(step string) bool {
		return strings.HasSuffix(command, step)
	}) || strings.HasPrefix(rest, " Merge made")
}
