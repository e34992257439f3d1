package state

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/source"
	"github.com/loadout/loadout/spec"
)

const trustFile = "trust.json"

// Origin is where a manifest comes from: a folder together with its git remote,
// if it has one, or the URL alone of a repository that is followed.
type Origin struct {
	Dir string `json:"dir,omitempty"`
	URL string `json:"url,omitempty"`
}

func (o Origin) String() string {
	if o.Dir != "" && o.URL != "" {
		return o.Dir + " (" + o.URL + ")"
	}
	return o.Dir + o.URL
}

// FollowedOrigin is the origin of a team repository. It holds no credential.
func FollowedOrigin(url string) Origin { return Origin{URL: source.ShowURL(url)} }

type trust struct {
	versioned
	Origins []Origin `json:"origins"`
}

// Trusted lists the origins whose changes watch applies without asking.
func Trusted(host spec.Host, files *disk.Tracker) ([]Origin, error) {
	stored := trust{Origins: []Origin{}}
	_, err := Store{Dir: host.StateDir()}.read(files, trustFile, &stored)
	return stored.Origins, err
}

// SetTrust gives or revokes trust, and reports whether that was a change. Either
// ends the trust in any remote that the same folder had before.
func SetTrust(ctx context.Context, host spec.Host, origin Origin, trusted bool) (changed bool, err error) {
	return editTrust(ctx, host, func(origins []Origin) []Origin {
		if trusted && slices.Contains(origins, origin) {
			return origins
		}
		origins = slices.DeleteFunc(origins, func(o Origin) bool { return o == origin || o.Dir != "" && o.Dir == origin.Dir })
		if trusted {
			origins = append(origins, origin)
		}
		return origins
	})
}

// moveTrust has the trust in a folder follow it.
func moveTrust(ctx context.Context, host spec.Host, from, to string) error {
	_, err := editTrust(ctx, host, func(origins []Origin) []Origin {
		origins = slices.DeleteFunc(origins, func(o Origin) bool { return o.Dir == to })
		if i := slices.IndexFunc(origins, func(o Origin) bool { return o.Dir == from }); i >= 0 {
			origins[i].Dir = to
		}
		return origins
	})
	return err
}

func editTrust(ctx context.Context, host spec.Host, edit func([]Origin) []Origin) (changed bool, err error) {
	unlock, err := lock(ctx, filepath.Join(host.StateDir(), trustFile+".lock"), nil)
	if err != nil {
		return false, err
	}
	defer unlock()
	files := new(disk.Tracker)
	before, err := Trusted(host, files)
	if err != nil {
		return false, err
	}
	after := edit(slices.Clone(before))
	if slices.Equal(before, after) {
		return false, nil
	}
	return true, Store{Dir: host.StateDir()}.write(files, trustFile, encode(trust{versioned{Format}, after}))
}
