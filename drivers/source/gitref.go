package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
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
	return Revision{}, fmt.Errorf("no branch or tag is named %q; correct ref, or leave it out for the default branch",
		name)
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

// releases lists the tags that are versions, the highest first. Of two tags for
// one version, the more exact comes first: v1.2.0 before v1.2.
func releases(refs map[string]remote.Ref) []release {
	var all []release
	for name, ref := range refs {
		if tag, isTag := strings.CutPrefix(name, tagPrefix); isTag {
			if version := TagVersion(tag); version != nil {
				all = append(all, release{Revision{Commit: ref.Commit, Tag: tag}, version})
			}
		}
	}
	slices.SortFunc(all, func(a, b release) int {
		return cmp.Or(b.version.Compare(a.version), len(b.Tag)-len(a.Tag), strings.Compare(b.Tag, a.Tag))
	})
	return all
}

// TagVersion is the version that a tag stands for, or nil. A tag with no dot is
// a date, a build number or a moving alias such as v1.
func TagVersion(tag string) *semver.Version {
	if !strings.Contains(tag, ".") {
		return nil
	}
	version, _ := semver.NewVersion(tag)
	return version
}

// tagsWithin lists the tags in a range, the highest first. There is at least one.
func tagsWithin(refs map[string]remote.Ref, versions string) ([]Revision, error) {
	wanted, err := semver.NewConstraint(versions)
	if err != nil {
		return nil, fmt.Errorf(`version %q is not a semver range; write one such as "^1.4", or use ref`, versions)
	}
	all := releases(refs)
	var within []Revision
	for _, candidate := range all {
		if wanted.Check(candidate.version) {
			within = append(within, candidate.Revision)
		}
	}
	switch {
	case all == nil:
		return nil, fmt.Errorf("no tag is a version, so none fits %q; use ref in place of version", versions)
	case within == nil:
		return nil, fmt.Errorf("no tag fits version %q, and the highest is %s; change version", versions, all[0].Tag)
	}
	return within, nil
}

// Tags lists a repository's tags that fit a semver range, the highest first, or
// fails where none does. It shares one list of refs with Git and Latest.
func (s *Store) Tags(ctx context.Context, url, versions string) ([]Revision, error) {
	s.start()
	tags, err := s.tags(ctx, GitRequest{URL: url, Version: versions})
	return tags, inRepository(url, err)
}

func (s *Store) tags(ctx context.Context, request GitRequest) ([]Revision, error) {
	return s.ranges.Do(ctx, request, func() ([]Revision, error) {
		repository, err := s.listed(ctx, request)
		if err != nil {
			return nil, err
		}
		return tagsWithin(repository.Refs, request.Version)
	})
}
