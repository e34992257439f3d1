package catalog

import (
	"slices"

	"github.com/loadout/loadout/spec"
)

// InWorkspace has a server of the user manifest start in the workspace, if it
// works on the folder that it starts in and names no cwd. Apps start such
// servers anywhere, also in the home or at the top of the disk. It goes by the
// entry's name, so that it holds for whichever definition a lock has pinned.
func InWorkspace(name string, server spec.Server) spec.Server {
	entry := Entries().Find(spec.KindServer.Address(name))
	dependsOnFolder := entry != nil && entry.Listing.InWorkspace || slices.Contains(server.Args, ".")
	if dependsOnFolder && server.Cwd == "" && server.Reach() == spec.Stdio {
		server.Cwd = spec.Ref(spec.WorkspaceRoot)
	}
	return server
}
