package launch

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/policy"
	"github.com/loadout/loadout/spec"
)

var errPolicy = errors.New("this machine's policy keeps it from starting")

// MachinePolicies reads the system's policy files, and the one that the environment names.
func MachinePolicies(host spec.Host, files *disk.Tracker) (policies policy.Policies, err error) {
	// A link that leads nowhere is there, and so fails below.
	paths := slices.DeleteFunc(host.SystemPolicyFiles(), func(path string) bool {
		dir, _ := files.Real(filepath.Dir(path))
		_, err := files.Kind(filepath.Join(cmp.Or(dir, filepath.Dir(path)), filepath.Base(path)))
		return disk.IsMissing(err)
	})
	if named := host.Getenv(spec.PolicyVariable); named != "" {
		if named, err = filepath.Abs(named); err != nil {
			return nil, err
		}
		paths = append(paths, named)
	}
	for _, path := range paths {
		data, err := files.ReadFile(path, spec.MaxManifest)
		if err != nil {
			return nil, UnreadablePolicy(host, path, err)
		}
		found, err := spec.DecodePolicyFile(spec.Document{Name: host.Short(path), Data: data})
		if err != nil {
			return nil, err
		}
		policies = append(policies, found...)
	}
	return policies, nil
}

// UnreadablePolicy is the error for a file or folder that may hold a policy.
func UnreadablePolicy(host spec.Host, path string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("%s: %w; a policy that cannot be read is never skipped, so make it readable", host.Short(path), err)
}

// Violation judges an item that was resolved earlier, without reading its source again.
func Violation(policies policy.Policies, item *spec.Item) *policy.Violation {
	v := cmp.Or(policies.Source(item, item.Source), policies.Source(item, item.Pin.From))
	if v == nil && item.Server != nil {
		v = policies.Server(item, *item.Server)
	}
	return cmp.Or(v, policies.Content(item), policies.Signer(item))
}

// permit holds a definition to the machine's policies, which may be newer than
// its apply. Where there are none, it costs a few stat calls.
func (a *Applied) permit(name string, server *spec.Server) error {
	policies, err := MachinePolicies(a.Host, new(disk.Tracker))
	var items map[spec.Address]*spec.Item
	if err == nil && len(policies) > 0 {
		items, err = a.origins.Get(a.readOrigins)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errPolicy, err)
	}
	if v := a.violation(policies, items, spec.KindServer.Address(name), server); v != nil {
		return fmt.Errorf("%w: %w", errPolicy, v)
	}
	return nil
}

// readOrigins gives the applied servers and packages, which say where they came from.
func (a *Applied) readOrigins(files *disk.Tracker) (map[spec.Address]*spec.Item, error) {
	inventory, err := a.Store.Inventory(files)
	items := map[spec.Address]*spec.Item{}
	for _, item := range inventory.Items {
		if kind := item.Address.Kind(); kind == spec.KindServer || kind == spec.KindPackage {
			items[item.Address] = item
		}
	}
	return items, err
}

func (a *Applied) violation(policies policy.Policies, items map[spec.Address]*spec.Item, address spec.Address, server *spec.Server) (v *policy.Violation) {
	if len(policies) == 0 {
		return nil
	}
	if a.From != "" {
		v = policies.Location(a.From)
	}
	item := items[address]
	if item == nil || item.Server == nil || item.Server.Digest() != server.Digest() {
		// An apply writes the inventory last. Until then the source is unknown,
		// and it may be what lets the server's package pass.
		for i := range policies {
			policies[i].Sources.Allow, policies[i].RequirePins, policies[i].RequireSignatures = nil, false, false
		}
		return cmp.Or(v, policies.Server(&spec.Item{Address: address}, *server))
	}
	for _, outer := range item.Packages {
		if items[outer] != nil {
			v = cmp.Or(v, Violation(policies, items[outer]))
		}
	}
	return cmp.Or(v, Violation(policies, item))
}
