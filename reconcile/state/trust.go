package state

import (
	"context"
	"path/filepath"

	"github.com/loadout/loadout/drivers/disk"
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

// EditTrust reads, changes and saves that list, while no other process does.
func EditTrust(ctx context.Context, host spec.Host, edit func([]Origin) []Origin) error {
	unlock, err := lock(ctx, filepath.Join(host.StateDir(), trustFile+".lock"), nil)
	if err != nil {
		return err
	}
	defer unlock()
	files := new(disk.Tracker)
	origins, err := Trusted(host, files)
	if err != nil {
		return err
	}
	return Store{Dir: host.StateDir()}.write(files, trustFile, encode(trust{versioned{Format}, edit(origins)}))
}
