package registry

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loadout/loadout/drivers/fetch"
	"github.com/loadout/loadout/drivers/npm"
	"github.com/loadout/loadout/spec"
)

// answerTime bounds one request, with its retries.
const answerTime = 30 * time.Second

// Finder looks entries up in static indexes and in the MCP Registry. It serves
// one run, and asks for each URL once. It is safe for concurrent use.
type Finder struct {
	host     spec.Host
	offline  bool
	progress func(what string) (done func())
	http     *fetch.Client
	// answers and indexes are keyed by URL.
	answers fetch.Shared[string, []byte]
	indexes fetch.Shared[string, []indexEntry]
}

// NewFinder gives a Finder. One that is offline answers from the cache. progress may be nil.
func NewFinder(host spec.Host, offline bool, progress func(what string) (done func())) *Finder {
	return &Finder{host: host, offline: offline, progress: progress, http: &fetch.Client{Host: host}}
}

// Status is what a registry says of a version. Any other than these is in good standing.
type Status string

// The statuses that count against a version.
const (
	Deprecated Status = "deprecated"
	Deleted    Status = "deleted"
)

// Entry is one version of an item that a registry lists. All its text comes from other people.
type Entry struct {
	// Name is what follows registry: in a source, and Label the name to install it under.
	Name, Label string
	Kind        spec.Kind
	Version     string
	Listing     spec.Listing
	Status      Status
	// Message explains the status.
	Message string
	// Server is a server's definition, and Source is where any other kind has its files.
	Server *spec.Server
	Source spec.Source
	// Notes name what the definition leaves out.
	Notes []string
	// Fault says why the entry cannot be installed.
	Fault error
}

// Warning is empty unless the entry is deprecated.
func (e Entry) Warning() string {
	if e.Status != Deprecated {
		return ""
	}
	return fmt.Sprintf("registry:%s %s is deprecated%s", e.Name, e.Version, e.reason())
}

func (e Entry) reason() string {
	if e.Message == "" {
		return ""
	}
	return " (" + brief(e.Message) + ")"
}

// Find gives the version that a registry: source means. An empty kind stands for any.
func (f *Finder) Find(ctx context.Context, in spec.Registries, kind spec.Kind, declared spec.Source) (Entry, error) {
	entry, err := f.find(ctx, in, kind, declared)
	switch {
	case err != nil:
	case entry.Status == Deleted:
		err = fmt.Errorf("version %s was deleted from the registry%s, which may mean that it is harmful; use another",
			entry.Version, entry.reason())
	case entry.Fault != nil:
		err = entry.Fault
	case kind != "" && entry.Kind != kind:
		err = fmt.Errorf("it is a %s; declare it in a %[1]s block", entry.Kind)
	}
	if err != nil {
		return Entry{}, fmt.Errorf("%s: %w", declared.Location, err)
	}
	return entry, nil
}

func (f *Finder) find(ctx context.Context, in spec.Registries, kind spec.Kind, declared spec.Source) (Entry, error) {
	first, name, _ := strings.Cut(declared.Name(), "/")
	if index, ok := in.Index(first); ok {
		return f.inIndex(ctx, index, name, declared.Version)
	}
	undeclared := fmt.Errorf("the manifest declares no registry %q; add registry %[1]q { url = \"...\" }", first)
	if kind != "" && kind != spec.KindServer {
		return Entry{}, undeclared
	}
	entry, err := f.inOfficial(ctx, OfficialURL(f.host, in), declared.Name(), declared.Version)
	// The MCP Registry's names start with a domain.
	if err != nil && !strings.Contains(first, ".") {
		err = fmt.Errorf("%w. Taken for a name in the MCP Registry: %w", undeclared, err)
	}
	return entry, err
}

// pickEntry gives the highest version in a range, from those in the best
// standing. With no range, a pre-release counts only where there is nothing else.
func pickEntry(versions []Entry, wanted string) (Entry, error) {
	within, isRange := parseRange(wanted)
	fitting := slices.DeleteFunc(slices.Clone(versions), func(e Entry) bool {
		version := strings.TrimPrefix(e.Version, "v")
		return e.Version != wanted && (!isRange || !npm.IsVersion(version) || !within.admits(version))
	})
	if len(fitting) == 0 && wanted == "" {
		fitting = versions
	}
	order := func(a, b Entry) int {
		standing := []Status{Deprecated, Deleted}
		if worse := slices.Index(standing, b.Status) - slices.Index(standing, a.Status); worse != 0 {
			return worse
		}
		return compareSemver(strings.TrimPrefix(a.Version, "v"), strings.TrimPrefix(b.Version, "v"))
	}
	switch {
	case len(versions) == 0:
		return Entry{}, errors.New("the registry lists no version of it; tell its maintainer")
	case len(fitting) == 0:
		return Entry{}, fmt.Errorf("no version matches %q (the latest is %s); correct the version",
			wanted, slices.MaxFunc(versions, order).Version)
	}
	return slices.MaxFunc(fitting, order), nil
}

// cachedAnswer is the cache's format.
type cachedAnswer struct {
	ETag string          `json:"etag,omitempty"`
	Body json.RawMessage `json:"body"`
}

// maxValues bounds the memory of a decoded answer, which its size does not.
const maxValues = 500_000

// get decodes the JSON at a URL.
func (f *Finder) get(ctx context.Context, address string, into any) error {
	body, err := f.answers.Do(ctx, address, func() ([]byte, error) { return f.load(ctx, address) })
	if err == nil && bytes.Count(body, []byte(",")) > maxValues {
		return fmt.Errorf("%s holds more than the limit of %d values; tell its maintainer", fetch.Redact(address), maxValues)
	}
	if err == nil && json.Unmarshal(body, into) != nil {
		return errNotRegistry(address)
	}
	return err
}

func errNotRegistry(address string) error {
	return fmt.Errorf("%s did not answer with a registry's JSON; check the URL", fetch.Redact(address))
}

func (f *Finder) load(ctx context.Context, address string) ([]byte, error) {
	file := cacheFor[cachedAnswer](f.host, "entries", address)
	cached := file.read()
	if f.offline {
		if cached.Body == nil {
			return nil, fmt.Errorf("the answer of %s is not in the cache; run this once without --offline",
				fetch.Redact(address))
		}
		return cached.Body, nil
	}
	if f.progress != nil {
		defer f.progress("Asking " + fetch.Redact(address))()
	}
	tooSlow := fmt.Errorf("no answer after %v; check the network and try again", answerTime)
	ctx, cancel := context.WithTimeoutCause(ctx, answerTime, tooSlow)
	defer cancel()
	response, err := f.http.Get(ctx, fetch.Request{URL: address, Accept: "application/json", ETag: cached.ETag})
	if err != nil {
		return nil, err
	} else if response.NotModified {
		return cached.Body, nil
	}
	body := bytes.TrimPrefix(response.Body, []byte("\ufeff"))
	if !json.Valid(body) {
		return nil, errNotRegistry(address)
	}
	file.write(cachedAnswer{response.ETag, body})
	return body, nil
}

// brief makes a registry's text one short line.
func brief(text string) string {
	return fmt.Sprintf("%.300s", strings.Join(strings.Fields(text), " "))
}

// declaration reads a registry's block as a manifest's, so that it meets the same rules.
func declaration(kind spec.Kind, body spec.Body) (*spec.Declaration, error) {
	text := spec.Block{Type: string(kind), Label: "entry", Body: body}.String()
	manifest, err := spec.Decode(spec.Packed, []spec.Document{{Name: "entry", Data: []byte(text)}}, nil)
	if problems, ok := errors.AsType[*spec.Problems](err); ok {
		first := problems.Diagnostics[0]
		return nil, fmt.Errorf("its definition is not valid (%s: %s); tell its maintainer",
			first.Summary, brief(first.Detail))
	} else if err != nil {
		return nil, err
	}
	return manifest.Items[0], nil
}

// checkServer refuses what a registry may not ask for, and gives the definition as a lock would hold it.
func checkServer(server spec.Server) (*spec.Server, error) {
	for part := range server.References() {
		if !slices.Contains([]spec.Reference{spec.Env, spec.Secret, spec.WorkspaceRoot, spec.ServerData}, part.Reference) {
			return nil, fmt.Errorf("it asks for %.40q, and a registry may use only env, secret, "+
				"workspace.root and server.data; declare the server by hand if you trust it", part.Reference)
		}
	}
	if command, literal := server.Command.Text(); !literal || strings.ContainsAny(command, `/\:`) {
		return nil, errors.New(
			"its command is a path on this machine, which a registry may not name; declare the server by hand if you trust it")
	}
	if !server.Package.IsZero() {
		if err := Check(server.Package); err != nil {
			return nil, err
		}
	}
	d, err := declaration(spec.KindServer, server.Body())
	if err != nil {
		return nil, err
	}
	return &d.Server, nil
}

// CheckSource accepts the sources of files that a registry may name.
func CheckSource(s spec.Source) error {
	switch scheme := s.Scheme(); {
	case scheme == spec.Local || strings.HasPrefix(strings.ToLower(s.Location), "file:"):
		return errors.New("it points to a path on this machine, which a registry may not do; tell its maintainer")
	case scheme == spec.Download && s.SHA256 == "":
		return errors.New("its archive has no sha256; tell its maintainer")
	case scheme != spec.Git && scheme != spec.Download && s.Package().Registry != spec.NPM:
		return errors.New("its source is not a git repository, an archive's URL or an npm package; tell its maintainer")
	}
	return nil
}
