package resolve

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/loadout/loadout/drivers/source"
	"github.com/loadout/loadout/spec"
)

func (r *Resolver) skill(ctx context.Context, d *spec.Declaration, item *spec.Item) error {
	applied := r.Applied[item.Address]
	if applied == nil || item.Pin.Digest == "" || !applied.Pin.Equal(item.Pin) || applied.Files.Digest() != item.Pin.Digest {
		return r.readSkill(ctx, d, item)
	}
	load := sync.OnceValues(func() (spec.Tree, error) {
		fresh := spec.Item{Address: item.Address, Source: item.Source, Pin: applied.Pin}
		err := r.readSkill(ctx, d, &fresh)
		return fresh.Files, err
	})
	item.Description, item.Runs, item.Warnings = applied.Description, applied.Runs, applied.Warnings
	item.Files = slices.Clone(applied.Files)
	for i := range item.Files {
		item.Files[i].Read = func() ([]byte, error) {
			files, err := load()
			if err != nil {
				return nil, err
			}
			return files[i].Read()
		}
	}
	return nil
}

func (r *Resolver) readSkill(ctx context.Context, d *spec.Declaration, item *spec.Item) error {
	snapshot, dir, err := r.open(ctx, d, item)
	if err != nil {
		return err
	}
	limits := source.RemoteLimits
	if item.Source.Scheme() == spec.Local || item.Source.Scheme() == spec.Download {
		limits = source.Limits{
			Files: cmp.Or(d.MaxFiles, source.LocalLimits.Files),
			Bytes: cmp.Or(int64(d.MaxMB)<<20, source.LocalLimits.Bytes),
		}
	}
	files, err := snapshot.Tree(dir, limits)
	if err != nil {
		return fmt.Errorf("%s: %w", item.Source, err)
	}
	skill, err := source.InspectSkill(item.Address.Name(), files)
	if err != nil {
		return fmt.Errorf("%s: %w", item.Source, err)
	}
	item.Files, item.Description, item.Runs, item.Warnings = files, skill.Description, skill.Runs, skill.Warnings
	return pinContent(item, files.Digest())
}
