package resolve

import (
	"github.com/loadout/loadout/catalog"
	"github.com/loadout/loadout/spec"
)

// checkIndex holds a server's package, pinned or not, to the index that the
// user expects it from. What the catalog lists is the public package.
func (r *Resolver) checkIndex(item *spec.Item, server spec.Server) error {
	if catalog.Vouches(&spec.Item{Source: item.Source, Server: &server}) {
		return nil
	}
	return r.Registry.CheckIndex(server.Wanted())
}

// withRunner completes a package from a pin with the settings of its runner,
// which only the server's block, or for a package's member the last apply, has.
func (r *Resolver) withRunner(address spec.Address, p spec.Package) spec.Package {
	var server spec.Server
	if declared := r.Manifest.Find(address); declared != nil {
		server = declared.Server
	} else if applied := r.Applied[address]; applied != nil && applied.Server != nil {
		server = *applied.Server
	}
	p.RunnerEnv = server.Env
	if server.Package.RunnerArgs != nil {
		p.RunnerArgs = server.Package.RunnerArgs
	}
	return p
}
