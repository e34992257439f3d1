package state

import (
	"strings"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/spec"
)

const followingFile = "following.json"

// Following is what is remembered of a followed repository.
type Following struct {
	versioned
	URL string `json:"url"`
	Terms
	// Commit is the last one that was accepted, and Under the terms that it met.
	Commit string `json:"commit,omitempty"`
	Under  Terms  `json:"under,omitzero"`
	// SignedBy names the key that signed Commit, where one had to.
	SignedBy string `json:"signed_by,omitempty"`
	// Problem says why the last check accepted nothing.
	Problem string `json:"problem,omitempty"`
}

// Terms say what is followed, and whose signature it needs.
type Terms struct {
	Ref  string `json:"ref,omitempty"`
	Path string `json:"path,omitempty"`
	// Signers holds public keys, one a line.
	Signers string `json:"signers,omitempty"`
}

// Following reads the record, whose URL is empty where nothing is followed.
func (s Store) Following(files *disk.Tracker) (following Following, err error) {
	_, err = s.read(files, followingFile, &following)
	return following, err
}

// SaveFollowing replaces the record, or removes it where its URL is empty.
func (s Store) SaveFollowing(following Following) error {
	var data []byte
	if following.Format = Format; following.URL != "" {
		data = encode(following)
	}
	return s.write(new(disk.Tracker), followingFile, data)
}

// AllFollowed lists the repositories that are followed on this machine.
func AllFollowed(host spec.Host, files *disk.Tracker) (all []Following) {
	for _, store := range All(host, files) {
		// A damaged record is reported to whoever names its repository.
		if following, err := store.Following(files); err == nil && following.URL != "" {
			all = append(all, following)
		}
	}
	return all
}

// FollowedFlags gives the flags that reach the followed repositories, for a
// message, or "" where there are none.
func FollowedFlags(host spec.Host) string {
	var flags []string
	for _, following := range AllFollowed(host, new(disk.Tracker)) {
		flags = append(flags, "--from "+following.URL)
	}
	return strings.Join(flags, " or ")
}
