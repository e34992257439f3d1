package resolve

import (
	"cmp"
	"encoding/json"
	"errors"

	"github.com/Masterminds/semver/v3"

	"github.com/loadout/loadout/catalog"
	"github.com/loadout/loadout/spec"
)

func (r *Resolver) server(d *spec.Declaration, item *spec.Item) error {
	server := d.Server
	if d.Source.Scheme() == spec.Catalog {
		if item.Pin.Definition == nil {
			entry, err := catalog.Find(spec.KindServer, d.Source.Name())
			if err != nil {
				return err
			}
			item.Pin.Definition = &entry.Server
		}
		r.fault(func(p *spec.Problems) { server = d.Over(*item.Pin.Definition, p) })
		server.Package.Version = cmp.Or(d.Source.Version, server.Package.Version)
	}
	if _, err := semver.StrictNewVersion(server.Package.Version); err != nil && (server.Package.Registry == spec.NPM || server.Package.Registry == spec.PyPI) {
		return errors.New("a package needs an exact version; add version = \"1.2.3\"")
	}
	server.Mode = cmp.Or(server.Mode, r.Manifest.Mode)
	text, _ := json.Marshal(server) // Strings, lists and maps of them always encode.
	if _, found := spec.MaskTokens(text); found {
		return errors.New(`it holds a literal token, which would be copied into every app's file; write env("NAME") or secret("NAME") in its place`)
	}
	item.Server = &server
	return refuseHidden(string(d.Address), text)
}
