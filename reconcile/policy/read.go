package policy

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/target"
	"github.com/loadout/loadout/spec"
)

// InForce gives the policies for a target, whether or not its manifest is valid. Those
// of a followed repository are left out, since it may not have been fetched yet.
func InForce(t *target.Target) (Policies, error) {
	in := target.NewInputs(t, new(disk.Tracker))
	if t.Scope == spec.FollowedScope {
		return around(in)
	}
	guard, err := NewGuard(in, &spec.Manifest{})
	return guard.Policies, err
}

// MayFetch holds a place that no manifest names yet, such as a team repository or a pasted link, to the policies in force.
func MayFetch(t *target.Target, location string) error {
	policies, err := InForce(t)
	if v := policies.Location(location); err == nil && v != nil {
		return v
	}
	return err
}

// around reads the policies that hold for a target apart from its own: the machine's, and the user manifest's.
func around(in *target.Inputs) (Policies, error) {
	host := in.Target.Host
	if named := host.Getenv(spec.PolicyVariable); named != "" && !filepath.IsAbs(named) {
		in.Unrepeatable()
	}
	policies, err := OfMachine(host, in.Files)
	if err != nil || in.Target.Scope == spec.UserScope {
		return policies, err
	}
	user, err := target.User(host)
	if err != nil {
		return nil, err
	}
	personal, err := inManifest(user, in.Files)
	if fileErr, ok := errors.AsType[*target.FileError](err); ok {
		err = unreadable(host, filepath.Join(user.Dir, fileErr.Name), fileErr.Err)
	}
	return append(policies, personal...), err
}

// inManifest reads the policy blocks of a manifest, whatever else is wrong with it.
func inManifest(t *target.Target, files *disk.Tracker) (policies Policies, err error) {
	names, err := t.FileNames(files)
	if err != nil {
		return nil, unreadable(t.Host, filepath.Join(t.Dir, spec.ManifestDir), err)
	}
	for _, name := range names {
		document, err := t.Document(files, name, spec.MaxManifest)
		if err != nil {
			return nil, err
		}
		// A verdict has to say where the user manifest is, from whichever project it is read.
		if t.Scope == spec.UserScope {
			document.Name = t.Host.Short(filepath.Join(t.Dir, name))
		}
		found, err := spec.PoliciesIn(document)
		if err != nil {
			return nil, err
		}
		policies = append(policies, found...)
	}
	return policies, nil
}

// OfMachine reads the system's policy files, and the one that the environment names.
func OfMachine(host spec.Host, files *disk.Tracker) (policies Policies, err error) {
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
			return nil, unreadable(host, path, err)
		}
		found, err := spec.DecodePolicyFile(spec.Document{Name: host.Short(path), Data: data})
		if err != nil {
			return nil, err
		}
		policies = append(policies, found...)
	}
	return policies, nil
}

func unreadable(host spec.Host, path string, err error) error {
	return fmt.Errorf("%s: %w; a policy that cannot be read is never skipped, so make it readable",
		host.Short(path), disk.Cause(err))
}

// Resolved judges an item that was resolved earlier, without reading its source again.
func (ps Policies) Resolved(item *spec.Item) *Violation {
	v := cmp.Or(ps.Source(item, item.Source), ps.Source(item, item.Pin.From))
	if v == nil && item.Server != nil {
		v = ps.Server(item, *item.Server)
	}
	return cmp.Or(v, ps.Content(item), ps.Signer(item))
}
