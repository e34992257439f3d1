// Package layout finds the items in a package that was made for another tool.
// It reads a snapshot, and fetches and executes nothing.
package layout

import (
	"path"

	"github.com/loadout/loadout/drivers/source"
	"github.com/loadout/loadout/spec"
)

// Contents is what a package holds.
type Contents struct {
	// Name says which layout it has, such as "Claude plugin".
	Name        string
	Description string
	// Root is the folder in the snapshot that package.root stands for.
	Root    string
	Members []Member
	// Notes name the parts that are not installed, and anything else that the plan should say.
	Notes []string
	// Elsewhere is set, with nothing else, where a marketplace keeps the chosen plugin in another source.
	Elsewhere spec.Source
}

// Member is one item of a package.
type Member struct {
	Address spec.Address
	// Path is the file or folder in the snapshot that holds or declares it.
	Path string
	// Server is set for a server.
	Server *spec.Server
}

// Read finds the layout of the folder dir. plugin picks one of a marketplace's
// plugins; name is the package's label, which picks where plugin is empty.
func Read(snapshot *source.Snapshot, dir, plugin, name string) (Contents, error) {
	entries, err := snapshot.List(path.Join(dir, "skills"))
	contents := Contents{Name: "skills", Root: dir}
	for _, entry := range entries {
		contents.Members = append(contents.Members, Member{Address: spec.KindSkill.Address(entry.Name), Path: path.Join(dir, "skills", entry.Name)})
	}
	return contents, err
}
