package resolve

import (
	"context"

	"github.com/loadout/loadout/drivers/source"
)

// openNPM reads a package's tarball as content. The lock holds its version and
// digest but not its URL, which differs between teammates' registries.
func (r *Resolver) openNPM(ctx context.Context, t *task) (content, error) {
	p, pin := t.from.Package(), &t.item.Pin
	if pin.Release == "" {
		release, err := r.Registry.Resolve(ctx, p)
		if err != nil {
			return content{}, err
		}
		pin.Release = release.Version
	}
	p.Version = pin.Release
	request := source.ArchiveRequest{URL: p.Source() + "@" + p.Version, SHA256: pin.Archive, MaxMB: t.MaxMB, Published: true}
	snapshot, digest, err := r.Store.Download(ctx, request, func(limitMB int) ([]byte, error) { return r.Registry.Tarball(ctx, p, limitMB) })
	pin.Archive = digest
	return content{Snapshot: snapshot, path: t.from.Path, published: true}, naming(t.from, err)
}
