package oauth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/loadout/loadout/drivers/mcp"
)

// challenge is what a refusal says about signing in.
type challenge struct {
	refused     bool
	metadataURL string
	scopes      []string
	needsScope  bool
}

func challengeOf(response *http.Response) challenge {
	c := challenge{refused: response.StatusCode == http.StatusUnauthorized}
	// Without a readable header, the well-known addresses remain.
	all, _ := oauthex.ParseWWWAuthenticate(response.Header.Values("WWW-Authenticate"))
	for _, each := range all {
		if each.Scheme == "bearer" {
			c.metadataURL, c.scopes = each.Params["resource_metadata"], strings.Fields(each.Params["scope"])
			c.needsScope = each.Params["error"] == "insufficient_scope"
		}
	}
	return c
}

// probe makes a server send its challenge, with a request that changes nothing. The
// GET is for the SSE transport.
func probe(ctx context.Context, web *http.Client, server *url.URL) (c challenge, err error) {
	for _, method := range []string{http.MethodPost, http.MethodGet} {
		var body io.Reader
		if method == http.MethodPost {
			body = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
		}
		request, err := http.NewRequestWithContext(ctx, method, server.String(), body)
		if err != nil {
			return c, brief(err)
		}
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Accept", "application/json, text/event-stream")
		response, err := web.Do(request)
		if err != nil {
			return c, fmt.Errorf("cannot reach %s: %w; check the url and your network", mcp.Origin(server), brief(err))
		}
		response.Body.Close()
		c = challengeOf(response)
		if response.StatusCode != http.StatusNotFound && response.StatusCode != http.StatusMethodNotAllowed {
			break
		}
	}
	return c, nil
}

// discovery is where and how a server's users sign in.
type discovery struct {
	resource string
	scopes   []string
	issuer   *oauthex.AuthServerMeta
}

func discover(ctx context.Context, web *http.Client, server *url.URL) (discovery, error) {
	c, err := probe(ctx, web, server)
	if err != nil {
		return discovery{}, err
	}
	metadata, err := resourceMetadata(ctx, web, server, c.metadataURL)
	if err != nil {
		return discovery{}, err
	}
	// Under the 2025-03-26 protocol a server is its own issuer.
	d, issuer := discovery{resource: mcp.Origin(server) + server.EscapedPath(), scopes: c.scopes}, mcp.Origin(server)
	if metadata != nil {
		d.resource, issuer = metadata.Resource, metadata.AuthorizationServers[0]
		if len(d.scopes) == 0 {
			d.scopes = metadata.ScopesSupported
		}
	}
	if d.issuer, err = issuerMetadata(ctx, web, issuer); err != nil {
		return d, fmt.Errorf("cannot use the issuer %s: %w; %s", issuer, err, pasteHint)
	}
	switch {
	case d.issuer != nil && !slices.Contains(d.issuer.CodeChallengeMethodsSupported, "S256"):
		return d, fmt.Errorf("the issuer %s lacks PKCE with S256; %s", issuer, pasteHint)
	case d.issuer != nil:
	case metadata != nil:
		return d, fmt.Errorf("the issuer %s publishes no metadata; %s", issuer, pasteHint)
	case !c.refused:
		return d, errors.New("it asks for no sign-in and offers no OAuth; " + pasteHint)
	default:
		d.issuer = &oauthex.AuthServerMeta{
			Issuer:                issuer,
			AuthorizationEndpoint: issuer + "/authorize",
			TokenEndpoint:         issuer + "/token",
			RegistrationEndpoint:  issuer + "/register",
		}
	}
	return d, nil
}

const pasteHint = "if you have a token for the server, give it with --token"

func issuerMetadata(ctx context.Context, web *http.Client, issuer string) (*oauthex.AuthServerMeta, error) {
	// The SDK would keep the slash of https://host/ in the well-known address.
	return auth.GetAuthServerMetadata(ctx, strings.TrimSuffix(issuer, "/"), web)
}

// metadata is what a server publishes about how to sign in to it.
type metadata = oauthex.ProtectedResourceMetadata

// resourceMetadata gives nil where the server publishes none. The SDK's reader
// wants the resource spelled exactly as the URL, which few servers do.
func resourceMetadata(ctx context.Context, web *http.Client, server *url.URL, named string) (*metadata, error) {
	root := mcp.Origin(server) + "/.well-known/oauth-protected-resource"
	for _, address := range union([]string{named, root + strings.TrimSuffix(server.EscapedPath(), "/"), root}) {
		if address == "" {
			continue
		}
		var published metadata
		switch found, err := getJSON(ctx, web, address, &published); {
		case err != nil:
			return nil, fmt.Errorf("cannot read how to sign in: %w", brief(err))
		case !found || len(published.AuthorizationServers) == 0:
		case !covers(published.Resource, server):
			return nil, fmt.Errorf("its metadata is for another resource, %.200s; "+
				"correct the url if that is the server you mean", published.Resource)
		default:
			return &published, nil
		}
	}
	return nil, nil
}

func getJSON(ctx context.Context, web *http.Client, address string, into *metadata) (found bool, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return false, err
	}
	response, err := web.Do(request)
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	body := io.LimitReader(response.Body, 1<<20)
	return response.StatusCode == http.StatusOK && json.NewDecoder(body).Decode(into) == nil, nil
}

// covers reports whether a token for resource is meant for server.
func covers(resource string, server *url.URL) bool {
	u, err := url.Parse(resource)
	return err == nil && mcp.Origin(u) == mcp.Origin(server) &&
		strings.HasPrefix(server.Path+"/", strings.TrimSuffix(u.Path, "/")+"/")
}
