package resolve

import (
	"maps"
	"slices"

	"github.com/loadout/loadout/spec"
)

// membership is what a lock and the last apply say of which items are in which package.
type membership struct {
	// chains holds the Packages of each item.
	chains map[spec.Address][]spec.Address
	// held lists, sorted, all that is in each package at any depth.
	held map[spec.Address][]spec.Address
}

func (r *Resolver) listMembers(lock spec.Lock) membership {
	m := membership{map[spec.Address][]spec.Address{}, map[spec.Address][]spec.Address{}}
	for address, locked := range lock {
		m.chains[address] = locked.Packages
	}
	for address, applied := range r.Applied {
		m.chains[address] = applied.Packages
	}
	for _, address := range slices.Sorted(maps.Keys(m.chains)) {
		for _, pkg := range m.chains[address] {
			m.held[pkg] = append(m.held[pkg], address)
		}
	}
	return m
}

// formerMembers stands in for the members of a package that is not opened, so
// that they keep their pins and, if it failed, stay as they are installed.
func (r *Resolver) formerMembers(pkg *spec.Item) []*spec.Item {
	lock, list := r.Lock, r.teamMembers
	if pkg.Personal {
		lock, list = r.LocalLock, r.personalMembers
	}
	known := list()
	var members []*spec.Item
	for _, address := range known.held[pkg.Address] {
		if r.Manifest.Find(address) != nil {
			continue
		}
		member := &spec.Item{
			Address: address, Declared: pkg.Declared, Enabled: pkg.Enabled, Apps: pkg.Apps, Personal: pkg.Personal,
			Source: pkg.Source, Pin: lock[address].Pin, Packages: known.chains[address], Former: true,
		}
		if pkg.Failure != nil {
			member.Failure = spec.BlockedPackage(pkg.Address)
		}
		members = append(members, member)
	}
	return members
}
