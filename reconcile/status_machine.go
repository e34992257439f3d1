package reconcile

import (
	"slices"

	"github.com/loadout/loadout/catalog"
	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/drivers/program"
	"github.com/loadout/loadout/spec"
)

// checkServer finds what this machine lacks for a server. programs remembers
// each look for a program.
func (u *run) checkServer(s *ItemStatus, programs map[string]error) {
	server := s.Item.Server
	need := func(dir, name string) bool {
		err, looked := programs[dir+" "+name]
		if !looked {
			_, err = program.Find(u.Host, u.absolute(dir), name)
			programs[dir+" "+name] = err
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
	if !u.User && (throughGateway(s.Item) || slices.ContainsFunc(s.Places, func(p Place) bool { return p.Relayed })) {
		need("", "loadout")
	}
	variables := server.Names(spec.Env)
	if s.withoutOverride() != nil && s.Item.Team.Server != nil {
		variables = slices.Compact(slices.Sorted(slices.Values(slices.Concat(variables, s.Item.Team.Server.Names(spec.Env)))))
	}
	for _, name := range variables {
		if u.Host.Getenv(name) != "" {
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
