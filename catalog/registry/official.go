package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/fetch"
	"github.com/loadout/loadout/drivers/npm"
	"github.com/loadout/loadout/spec"
)

const (
	// ShortestQuery is the fewest characters that the MCP Registry searches for.
	ShortestQuery = 3
	// maxPages stops a list whose pages never end.
	maxPages = 10
)

// OfficialURL is the MCP Registry to use. The manifest's choice comes first, so
// that everyone's lock is made from the same registry.
func OfficialURL(host spec.Host, in spec.Registries) string {
	return cmp.Or(in.URL, host.Getenv("LOADOUT_REGISTRY_URL"), "https://registry.modelcontextprotocol.io")
}

// Address is the URL at which a registry: source is looked up, and "" for any other source.
func Address(host spec.Host, in spec.Registries, s spec.Source) string {
	if s.Scheme() != spec.Registered {
		return ""
	}
	if index, ok := in.IndexOf(s); ok {
		return index.URL
	}
	return OfficialURL(host, in)
}

// officialEntry is a server.json with the status that the registry gives it.
type officialEntry struct {
	Server json.RawMessage
	Meta   struct {
		Official struct {
			Status        Status
			StatusMessage string
		} `json:"io.modelcontextprotocol.registry/official"`
	} `json:"_meta"`
}

func (o officialEntry) entry() Entry {
	entry := readServerJSON(o.Server)
	entry.Status, entry.Message = o.Meta.Official.Status, o.Meta.Official.StatusMessage
	return entry
}

func serversURL(base string) string {
	return strings.TrimSuffix(strings.TrimRight(base, "/"), "/v0.1") + "/v0.1/servers"
}

// Search gives the latest version of each server in an MCP Registry whose name
// holds text, or with no text its first page. more says that the list goes on.
// What came before a failure is returned with it.
func (f *Finder) Search(ctx context.Context, base, text string) (entries []Entry, more bool, err error) {
	query, pages := url.Values{"version": {"latest"}, "limit": {"100"}}, 1
	if text != "" {
		query["search"], pages = []string{text}, maxPages
	}
	entries, more, err = f.pages(ctx, serversURL(base), query, pages)
	seen := map[string]bool{}
	return slices.DeleteFunc(entries, func(e Entry) bool {
		again := seen[e.Name]
		seen[e.Name] = true
		return again || e.Status == Deleted || !spec.IsRegistryName(e.Name)
	}), more, err
}

func (f *Finder) pages(
	ctx context.Context, address string, query url.Values, most int,
) (entries []Entry, more bool, err error) {
	var cursors []string
	for range most {
		var page struct {
			Servers  []officialEntry
			Metadata *struct{ NextCursor string }
		}
		if err := f.get(ctx, strings.TrimSuffix(address+"?"+query.Encode(), "?"), &page); err != nil {
			return entries, false, err
		} else if page.Servers == nil && page.Metadata == nil {
			return entries, false, errNotRegistry(address)
		}
		for _, listed := range page.Servers {
			entries = append(entries, listed.entry())
		}
		if page.Metadata == nil || page.Metadata.NextCursor == "" {
			return entries, false, nil
		}
		next := page.Metadata.NextCursor
		if slices.Contains(cursors, next) {
			return entries, false, fmt.Errorf("%s gives the same page again and again; tell its operator", fetch.Redact(address))
		}
		cursors, query["cursor"] = append(cursors, next), []string{next}
	}
	return entries, true, nil
}

func (f *Finder) inOfficial(ctx context.Context, base, name, version string) (Entry, error) {
	entry, err := f.officialVersion(ctx, serversURL(base)+"/"+url.PathEscape(name)+"/versions", version)
	if status, ok := errors.AsType[*fetch.StatusError](err); ok && status.Code == http.StatusNotFound {
		what := "server"
		if version != "" {
			what = "server or version"
		}
		return Entry{}, fmt.Errorf("%s has no such %s, or has deleted it; find one with loadout search --registry",
			fetch.Redact(base), what)
	} else if err == nil && entry.Name != name {
		return Entry{}, errNotRegistry(base)
	}
	return entry, err
}

// officialVersion lists versions only for a range: they need not be semantic, so the registry says which is the latest.
func (f *Finder) officialVersion(ctx context.Context, address, version string) (Entry, error) {
	if _, isRange := parseRange(version); version == "" || !isRange || npm.IsVersion(version) {
		var one officialEntry
		err := f.get(ctx, address+"/"+url.PathEscape(cmp.Or(version, "latest")), &one)
		return one.entry(), err
	}
	versions, more, err := f.pages(ctx, address, url.Values{}, maxPages)
	if err != nil {
		return Entry{}, err
	} else if more {
		return Entry{}, fmt.Errorf("its versions fill more than the limit of %d pages; give an exact version", maxPages)
	}
	return pickEntry(versions, version)
}
