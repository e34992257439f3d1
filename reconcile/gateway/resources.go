package gateway

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/mcp"
)

// qualifier starts the URI of a resource that several servers have, as in
// loadout://SERVER/URI. Other URIs stay as they are, since results link to them.
const qualifier = "loadout://"

// resource is something that an app can read or subscribe to.
type resource struct {
	u   *upstream
	uri string
	// prefix is what the app puts before the server's own URI.
	prefix string
}

func (u *upstream) qualifier() string {
	return qualifier + strings.TrimSuffix(u.prefix, separator) + "/"
}

func (g *Gateway) listResources(k kind) (items []json.RawMessage) {
	claims := map[string]int{}
	for _, u := range g.all() {
		for _, e := range u.list(k).all() {
			claims[e.own]++
		}
	}
	for _, u := range g.all() {
		for _, e := range u.list(k).all() {
			if claims[e.own] > 1 || strings.HasPrefix(e.own, qualifier) {
				e.definition = set(e.definition, kindWords[k].id, mcp.Quote(u.qualifier()+e.own))
			}
			items = append(items, e.definition)
		}
	}
	return items
}

// locate finds the server of a URI: the one that it names, or else the one with the highest
// claim. Among equals, the server that the app used last wins, as the link probably came from
// its result. The server is nil if none has a claim.
func (s *Session) locate(uri string) (found resource) {
	if !s.g.merges() {
		return resource{u: s.g.all()[0], uri: uri}
	}
	s.g.mu.Lock()
	latest := s.latest
	s.g.mu.Unlock()
	best := 0
	for _, u := range s.g.on() {
		if own, ok := strings.CutPrefix(uri, u.qualifier()); ok {
			return resource{u, own, u.qualifier()}
		}
		claim := 2 * u.claim(uri)
		if u == latest {
			claim++
		}
		if claim > best {
			best, found = claim, resource{u: u, uri: uri}
		}
	}
	return found
}

// claim says how likely a URI is to be this server's. It is highest for a listed URI. Otherwise it
// is the length of the longest start that the URI shares with a template, or with a resource's scheme.
func (u *upstream) claim(uri string) (claim int) {
	resources, templates := u.list(resourceKind), u.list(templateKind)
	if resources.find(uri) != nil || templates.find(uri) != nil {
		return len(uri) + 1
	}
	for _, e := range slices.Concat(resources.all(), templates.all()) {
		start, _, _ := strings.Cut(e.own, "{")
		if !strings.HasPrefix(uri, start) {
			start = start[:strings.Index(start, ":")+1]
		}
		if strings.HasPrefix(uri, start) {
			claim = max(claim, len(start))
		}
	}
	return claim
}

// toResource routes by the URI in holder, and gives use the holder as the server wants it.
func toResource(c *call, holder json.RawMessage, use func(json.RawMessage)) {
	uri := text(holder, "uri")
	c.g.whenLocatable([]string{uri}, func() {
		r := c.session.locate(uri)
		if r.u == nil {
			c.finish(mcp.Failure(nil, codeNoResource, fmt.Sprintf("no server has the resource %.200q", uri)))
			return
		}
		c.uriPrefix = r.prefix
		if r.prefix != "" {
			holder = set(holder, "uri", mcp.Quote(r.uri))
		}
		c.bind(r.u)
		use(holder)
	})
}

// whenLocatable calls use once the lists that locate needs for these URIs are known.
func (g *Gateway) whenLocatable(uris []string, use func()) {
	if g.merges() && slices.ContainsFunc(uris, func(uri string) bool { return !strings.HasPrefix(uri, qualifier) }) {
		g.gather(use, resourceKind, templateKind)
	} else {
		use()
	}
}

func qualify(holder json.RawMessage, prefix string) json.RawMessage {
	if prefix == "" {
		return holder
	}
	return set(holder, "uri", mcp.Quote(prefix+text(holder, "uri")))
}

// qualifyContents gives what was read the URI that it was asked for by.
func qualifyContents(result json.RawMessage, prefix string) json.RawMessage {
	contents, err := mcp.Elements(mcp.Lookup(result, "contents"))
	if err != nil {
		return result
	}
	for i := range contents {
		contents[i] = qualify(contents[i], prefix)
	}
	return set(result, "contents", mcp.Array(contents))
}
