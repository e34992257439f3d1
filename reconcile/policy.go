package reconcile

import (
	"cmp"
	"path/filepath"
	"slices"
	"sync"

	"github.com/loadout/loadout/catalog/registry"
	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/reconcile/launch"
	"github.com/loadout/loadout/reconcile/policy"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

// guard holds a run's items to the policies in force, and remembers what it refused.
type guard struct {
	policies policy.Policies
	// followed is the verdict on the repository that is followed, which all its items share.
	followed *policy.Violation
	// host and registries tell where a registry: source is looked up.
	host       spec.Host
	registries spec.Registries

	mu      sync.Mutex
	refused map[spec.Address]*policy.Violation
}

func (g *guard) verdict(item *spec.Item, v *policy.Violation) error {
	if v == nil {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.refused == nil {
		g.refused = map[spec.Address]*policy.Violation{}
	}
	g.refused[item.Address] = v
	return v
}

func (g *guard) Source(item *spec.Item, s spec.Source) error {
	return g.verdict(item, cmp.Or(g.followed, g.policies.Source(item, s),
		g.policies.Registry(registry.Address(g.host, g.registries.For(item.Personal), s))))
}

func (g *guard) Server(item *spec.Item, server spec.Server) error {
	return g.verdict(item, g.policies.Server(item, server))
}

func (g *guard) Content(item *spec.Item) error { return g.verdict(item, g.policies.Content(item)) }

// loadPolicy reads every policy in force. Destroy only removes, and needs none.
func (u *run) loadPolicy() error {
	if u.Destroy {
		return nil
	}
	policies, err := u.machinePolicies()
	if err != nil {
		return err
	}
	if u.From != "" {
		u.guard.followed = policies.Location(u.From)
	}
	own := u.manifest.Policies
	// A rollback answers to today's policy, not to that of its generation.
	if u.Rollback != 0 && (!u.User || u.From != "") {
		own, err = u.policiesIn(u.Dir, spec.LocalFile)
	}
	u.guard.policies, u.guard.host, u.guard.registries = slices.Concat(policies, own), u.Host, u.manifest.Registries
	u.variables["LOADOUT_REGISTRY_URL"] = true
	return err
}

// Policies gives the policies in force, whether or not the manifest is valid.
func (r *Reconciler) Policies() (policy.Policies, error) {
	u := r.emptyRun(Options{}, new(disk.Tracker))
	defer u.close()
	u.manifest = &spec.Manifest{}
	policies, err := u.machinePolicies()
	if err != nil || r.User {
		return policies, err
	}
	own, err := u.policiesIn(r.Dir, spec.LocalFile)
	return append(policies, own...), err
}

// MayFetch holds a place that no manifest names yet, such as a team repository or a pasted link, to the policies in force.
func (r *Reconciler) MayFetch(location string) error {
	policies, err := r.Policies()
	if v := policies.Location(location); err == nil && v != nil {
		return v
	}
	return err
}

// machinePolicies reads the system's files, and the user manifest unless the run has decoded it.
func (u *run) machinePolicies() (policies policy.Policies, err error) {
	u.variables[spec.PolicyVariable], u.variables["ProgramData"], u.variables["XDG_CONFIG_HOME"] = true, true, true
	if named := u.Host.Getenv(spec.PolicyVariable); named != "" && !filepath.IsAbs(named) {
		u.unsettled = true
	}
	policies, err = launch.MachinePolicies(u.Host, u.files)
	if err != nil || u.User && u.From == "" && len(u.manifest.Files) > 0 {
		return policies, err
	}
	mine, err := u.policiesIn(state.UserDir(u.Host))
	return append(policies, mine...), err
}

// policiesIn reads the policy blocks of the manifest in dir, whatever else is wrong with it.
func (u *run) policiesIn(dir string, more ...string) (policies []spec.Policy, err error) {
	names, err := manifestNames(u.files, dir)
	if err != nil {
		return nil, launch.UnreadablePolicy(u.Host, filepath.Join(dir, spec.ManifestDir), err)
	}
	for _, name := range append(names, more...) {
		path := filepath.Join(dir, name)
		document := spec.Document{Name: u.Host.Short(path)}
		if dir == u.Dir {
			if document, err = u.document(u.files, name, spec.MaxManifest); err != nil {
				return nil, err
			}
		} else if document.Data, err = u.files.ReadFile(path, spec.MaxManifest); err != nil && !disk.IsMissing(err) {
			return nil, launch.UnreadablePolicy(u.Host, path, err)
		}
		found, err := spec.PoliciesIn(document)
		if err != nil {
			return nil, err
		}
		policies = append(policies, found...)
	}
	return policies, nil
}

// judgeRecalled blocks what a generation had and today's policies refuse.
func (u *run) judgeRecalled() {
	items := sortedItems(u.items)
	for _, item := range items {
		for version := item; item.Enabled && version != nil; version = version.Team {
			if err := u.guard.recalled(version); err != nil {
				item.Failure = err.Error()
			}
		}
	}
	for _, item := range items {
		for _, address := range item.Packages {
			if item.Enabled && item.Failure == "" && u.guard.refused[address] != nil {
				item.Failure, item.Former = "it comes from "+string(address)+", which is blocked", true
			}
		}
	}
}

func (g *guard) recalled(item *spec.Item) error {
	if !item.Enabled {
		return nil
	}
	return g.verdict(item, cmp.Or(g.followed, launch.Violation(g.policies, item)))
}
