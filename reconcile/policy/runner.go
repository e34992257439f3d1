package policy

import (
	"github.com/loadout/loadout/drivers/runner"
	"github.com/loadout/loadout/spec"
)

// fetched is a package that a runner downloads.
type fetched struct {
	origin
	exact bool
	// declared marks the server's own Package, unlike one found in a command line.
	declared bool
}

// packagesOf lists what a package runner would download, and nothing for any other program.
func packagesOf(words command) (packages []fetched) {
	line, _ := runner.Parse(words)
	for _, download := range line.Downloads() {
		if download.Location == "" {
			packages = append(packages, published(download.Package))
			continue
		}
		// Any repository will do to ask whether the ref is a pin.
		exact := howToPin(spec.Source{Location: "github:a/b", Ref: download.Ref}) == ""
		packages = append(packages, fetched{origin: parseOrigin(download.Location), exact: exact})
	}
	return packages
}

func published(p spec.Package) fetched {
	return fetched{origin: originOf(spec.Source{Location: p.Source(), Version: p.Version}), exact: isExact(p)}
}
