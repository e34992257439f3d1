package registry

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/fetch"
	"github.com/loadout/loadout/drivers/npm"
	"github.com/loadout/loadout/spec"
)

// indexFormat is the newest format of a static index that this build reads.
const indexFormat = 1

type indexEntry struct {
	Name, Description, Category, Hint string
	Kind                              spec.Kind
	Versions                          []indexVersion

	fault error
}

type indexVersion struct {
	Version, Source, Path, Ref, SHA256, Message string
	// Release is the package's version, where that differs from the entry's.
	Release string
	Status  Status
	Server  json.RawMessage
}

// indexServer holds the attributes of a server block that an index may set.
type indexServer struct {
	Command, URL spec.Value
	Args         []spec.Value
	Env, Headers map[string]spec.Value
	Transport    spec.Transport
	Bin          string
	OAuth        spec.OAuth
	RunnerArgs   []spec.Value `json:"runner_args"`
	AllowTools   []string     `json:"allow_tools"`
	DenyTools    []string     `json:"deny_tools"`
}

// List gives the latest version of each entry in an index, without those that are deleted.
func (f *Finder) List(ctx context.Context, index spec.Index) ([]Entry, error) {
	listed, err := f.readIndex(ctx, index)
	var entries []Entry
	for _, each := range listed {
		entry, err := each.pick(index, "")
		entry.Fault = cmp.Or(err, entry.Fault)
		if entry.Status != Deleted {
			entries = append(entries, entry)
		}
	}
	return entries, err
}

func (f *Finder) inIndex(ctx context.Context, index spec.Index, name, version string) (Entry, error) {
	listed, err := f.readIndex(ctx, index)
	if err != nil {
		return Entry{}, err
	}
	var names []string
	for _, entry := range listed {
		names = append(names, entry.Name)
		if entry.Name == name {
			return entry.pick(index, version)
		}
	}
	return Entry{}, fmt.Errorf("the registry %s has no entry %q; find one with loadout search.%s",
		index.Name, name, spec.Suggest(name, names))
}

func (f *Finder) readIndex(ctx context.Context, index spec.Index) ([]indexEntry, error) {
	return f.indexes.Do(ctx, index.URL, func() ([]indexEntry, error) {
		var file struct {
			Format  int
			Entries []json.RawMessage
		}
		switch err := f.get(ctx, index.URL, &file); {
		case err != nil:
			return nil, err
		case file.Format > indexFormat:
			return nil, fmt.Errorf("%s has format %d and this loadout reads up to %d; upgrade loadout",
				fetch.Redact(index.URL), file.Format, indexFormat)
		case file.Entries == nil:
			return nil, errNotRegistry(index.URL)
		}
		return parseEntries(file.Entries), nil
	})
}

// parseEntries keeps a fault to the entry that has it.
func parseEntries(raw []json.RawMessage) []indexEntry {
	entries, first := make([]indexEntry, len(raw)), map[string]*indexEntry{}
	for i := range raw {
		e := &entries[i]
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(raw[i], e)); ok {
			e.fault = fmt.Errorf("%s has the wrong type in the index; tell its maintainer",
				cmp.Or(strings.ToLower(wrong.Field), "it"))
		} else if err := spec.CheckName(e.Name); err != nil {
			e.fault = fmt.Errorf("%w; tell its maintainer", err)
		} else if !slices.Contains(spec.Kinds, e.Kind) {
			e.fault = fmt.Errorf("its kind %.40q is not one of: %s; upgrade loadout, or tell its maintainer",
				e.Kind, spec.Join(spec.Kinds, ", "))
		} else if twin := first[e.Name]; twin != nil {
			e.fault = errors.New("the index lists this name twice; tell its maintainer")
			twin.fault = e.fault
		}
		first[e.Name] = e
	}
	return entries
}

// pick chooses a version. Even with an error, it returns the entry's name and description.
func (e indexEntry) pick(index spec.Index, wanted string) (Entry, error) {
	entry := Entry{
		Name: index.Name + "/" + brief(e.Name), Label: brief(e.Name), Kind: e.Kind,
		Listing: spec.Listing{Summary: brief(e.Description), Category: brief(e.Category), Hint: brief(e.Hint)},
	}
	versions := make([]Entry, len(e.Versions))
	for i, v := range e.Versions {
		versions[i] = Entry{Version: v.Version, Status: v.Status}
		if !npm.IsVersion(v.Version) && e.fault == nil {
			e.fault = fmt.Errorf("%.40q is not a version such as 1.4.2; tell its maintainer", v.Version)
		}
	}
	picked, err := pickEntry(versions, wanted)
	if err = cmp.Or(e.fault, err); err != nil {
		return entry, err
	}
	v := e.Versions[slices.IndexFunc(e.Versions, func(v indexVersion) bool { return v.Version == picked.Version })]
	entry.Version, entry.Status, entry.Message = v.Version, v.Status, v.Message
	if e.Kind == spec.KindServer {
		entry.Server, entry.Fault = v.server()
	} else {
		entry.Source, entry.Fault = v.files(e.Kind)
	}
	return entry, nil
}

func (v indexVersion) source() spec.Source {
	s := spec.Source{Location: v.Source, Path: v.Path, Ref: v.Ref, SHA256: v.SHA256}
	if s.Scheme() == spec.Packaged && s.Package().Registry != spec.OCI {
		s.Version = cmp.Or(v.Release, v.Version)
	}
	return s
}

func (v indexVersion) files(kind spec.Kind) (spec.Source, error) {
	if err := CheckSource(v.source()); err != nil {
		return spec.Source{}, err
	}
	d, err := declaration(kind, v.source().Body())
	if err != nil {
		return spec.Source{}, err
	}
	return d.Source, nil
}

func (v indexVersion) server() (*spec.Server, error) {
	var s indexServer
	if v.Server != nil {
		// An attribute that is not understood may be a restriction.
		decoder := json.NewDecoder(bytes.NewReader(v.Server))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&s); err != nil {
			return nil, fmt.Errorf("its server cannot be read (%s); upgrade loadout, or tell its maintainer", brief(err.Error()))
		}
	}
	server := spec.Server{
		Command: s.Command, Args: s.Args, Env: s.Env, URL: s.URL, Transport: s.Transport, Headers: s.Headers, OAuth: s.OAuth,
		AllowTools: s.AllowTools, DenyTools: s.DenyTools,
	}
	if from := v.source(); from.Scheme() == spec.Packaged {
		server.Package = from.Package()
	} else if v.Source != "" {
		return nil, errors.New("a server's source in an index starts with npm:, pypi: or oci:; tell its maintainer")
	}
	server.Package.Bin, server.Package.RunnerArgs = s.Bin, s.RunnerArgs
	return checkServer(server)
}
