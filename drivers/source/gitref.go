package source

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/go-git/go-git/v5/plumbing"

	"github.com/loadout/loadout/drivers/source/internal/remote"
)

const tagPrefix = "refs/tags/"

func (r GitRequest) isFullCommit() bool { return r.Version == "" && plumbing.IsHash(r.Ref) }

// what names the part of a request that the repository has to resolve.
func (r GitRequest) what() string {
	switch {
	case r.Version != "":
		return fmt.Sprintf("version %q", r.Version)
	case r.Ref != "":
		return fmt.Sprintf("ref %q", r.Ref)
	}
	return "the default branch"
}

// namedRef looks a name up in git's order, in which a tag hides a branch.
func namedRef(refs map[string]remote.Ref, name string) (Revision, error) {
	if name == "" {
		if head, ok := refs["HEAD"]; ok {
			return Revision{Commit: head.Commit}, nil
		}
		return Revision{}, errors.New("the repository is empty or has no default branch; set ref to a branch or tag")
	}
	for _, prefix := range []string{"", "refs/", tagPrefix, "refs/heads/"} {
		if ref, ok := refs[prefix+name]; ok {
			revision := Revision{Commit: ref.Commit}
			if tag, isTag := strings.CutPrefix(prefix+name, tagPrefix); isTag {
				revision.Tag = tag
			}
			return revision, nil
		}
	}
	return Revision{}, fmt.Errorf("no branch or tag is named %q; correct ref, or leave it out for the default branch", name)
}

func isAbbreviation(ref string) bool {
	return len(ref) >= 4 && len(ref) < 40 && strings.Trim(ref, "0123456789abcdefABCDEF") == ""
}

// tipWithPrefix finds the only commit with that prefix that a ref points at.
func tipWithPrefix(refs map[string]remote.Ref, prefix string) (commit string, ok bool) {
	for _, ref := range refs {
		if strings.HasPrefix(ref.Commit, prefix) {
			if commit != "" && commit != ref.Commit {
				return "", false
			}
			commit = ref.Commit
		}
	}
	return commit, commit != ""
}

type release struct {
	Revision
	version *semver.Version
}

// beats prefers, of two tags for one version, the more exact: v1.2.0 to v1.2.
func (r release) beats(other release) bool {
	return other.version == nil ||
		cmp.Or(r.version.Compare(other.version), len(r.Tag)-len(other.Tag), strings.Compare(r.Tag, other.Tag)) > 0
}

func highestTag(refs map[string]remote.Ref, versions string) (Revision, error) {
	wanted, err := semver.NewConstraint(versions)
	if err != nil {
		return Revision{}, fmt.Errorf(`version %q is not a semver range; write one such as "^1.4", or use ref`, versions)
	}
	var best, highest release
	for name, ref := range refs {
		// A tag with no dot is a date, a build number or a moving alias such as v1.
		tag, isTag := strings.CutPrefix(name, tagPrefix)
		if !isTag || !strings.Contains(tag, ".") {
			continue
		}
		version, err := semver.NewVersion(tag)
		if err != nil {
			continue
		}
		candidate := release{Revision{Commit: ref.Commit, Tag: tag}, version}
		if candidate.beats(highest) {
			highest = candidate
		}
		if wanted.Check(version) && candidate.beats(best) {
			best = candidate
		}
	}
	switch {
	case highest.version == nil:
		return Revision{}, fmt.Errorf("no tag is a version, so none fits %q; use ref in place of version", versions)
	case best.version == nil:
		return Revision{}, fmt.Errorf("no tag fits version %q, and the highest is %s; change version", versions, highest.Tag)
	}
	return best.Revision, nil
}
