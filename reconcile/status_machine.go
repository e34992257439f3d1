package reconcile

import (
	"slices"
	"sync"

	"github.com/loadout/loadout/catalog"
	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/drivers/program"
	"github.com/loadout/loadout/drivers/secret"
	"github.com/loadout/loadout/spec"
)

// machine knows what this machine has of what servers need.
type machine struct {
	*run
	// found remembers each look for a program.
	found map[string]error
	// secrets gives the names that are set, without opening the keyring.
	secrets func() ([]secret.Entry, error)
}

func (u *run) newMachine() *machine {
	return &machine{u, map[string]error{}, sync.OnceValues(u.Secrets().List)}
}

// checkServer finds what is lacking for a server.
func (m *machine) checkServer(s *ItemStatus) {
	server := s.Item.Server
	need := func(dir, name string) bool {
		err, looked := m.found[dir+" "+name]
		if !looked {
			_, err = program.Find(m.Host, m.absolute(dir), name)
			m.found[dir+" "+name] = err
		}
		if err != nil {
			s.needs(err.Error())
		}
		return err != nil
	}
	if line := server.CommandLine(); line != nil {
		dir, _ := server.Cwd.Text()
		if name, literal := line[0].Text(); literal && need(dir, name) {
			s.Missing = name
		}
	}
	for part := range server.References() {
		if part.Reference == spec.CommandOutput {
			need("", part.Args[0])
		}
	}
	if !m.User && (throughGateway(s.Item) || slices.ContainsFunc(s.Places, func(p Place) bool { return p.Relayed })) {
		need("", "loadout")
	}
	for _, name := range server.Names(spec.Secret) {
		if set, err := m.secrets(); err != nil {
			s.needs(err.Error())
		} else if !slices.ContainsFunc(set, func(entry secret.Entry) bool { return entry.Name == name }) {
			s.needs("secret " + name + " is not set; run " + m.Secrets().Command("set", name))
		}
	}
	variables := server.Names(spec.Env)
	if s.withoutOverride() != nil && s.Item.Team.Server != nil {
		variables = slices.Compact(slices.Sorted(slices.Values(slices.Concat(variables, s.Item.Team.Server.Names(spec.Env)))))
	}
	for _, name := range variables {
		if m.Host.Getenv(name) != "" {
			continue
		}
		s.Unset = append(s.Unset, name)
		reason := name + " is not set; export it where you start your apps"
		if s.Item.Source.Scheme() == spec.Catalog {
			if entry, err := catalog.Find(spec.KindServer, s.Item.Source.Name()); err == nil && entry.Listing.Hint != "" {
				reason += ". " + entry.Listing.Hint
			}
		}
		s.needs(reason)
	}
}

func (u *run) trusted(trust spec.Trust) bool {
	if trust.File == "" || trust.Variable != "" && u.Host.Getenv(trust.Variable) == "true" {
		return true
	}
	record := readShared(u.files, u.Host.Path(trust.File), trust.File, app.FormatOf(trust.File, ""))
	return record.err == nil && app.Trusts(trust, record.document, u.Dir)
}
