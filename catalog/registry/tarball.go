package registry

import (
	"context"
	"crypto"
	_ "crypto/sha1" // Old releases have no other digest.
	_ "crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/fetch"
	"github.com/loadout/loadout/drivers/npm"
	"github.com/loadout/loadout/spec"
)

// Tarball downloads a release of an npm package, and checks it against the digest
// that the registry lists. It unpacks and runs nothing.
func (c *Client) Tarball(ctx context.Context, p spec.Package, limitMB int) ([]byte, error) {
	release, err := c.Resolve(ctx, p)
	if err != nil {
		return nil, err
	}
	if release.Tarball == "" {
		return nil, fmt.Errorf("the registry lists no tarball for %s", release.Version)
	}
	from, err := c.index(ctx, spec.NPM)
	if err != nil {
		return nil, err
	}
	settings, err := npm.ReadSettings(c.Host)
	if err != nil {
		return nil, err
	}
	authorization := settings.Authorization(release.Tarball)
	request := fetch.Request{URL: release.Tarball, Authorization: authorization, LimitMB: limitMB}
	response, err := from.http.Get(ctx, request)
	if err != nil {
		return nil, from.explain(release.Tarball, err)
	}
	return response.Body, checkIntegrity(response.Body, release.Integrity)
}

// checkIntegrity goes by the strongest kind of digest in a Subresource Integrity string.
func checkIntegrity(data []byte, integrity string) error {
	for _, kind := range []struct {
		prefix string
		crypto.Hash
	}{{"sha512-", crypto.SHA512}, {"sha384-", crypto.SHA384}, {"sha256-", crypto.SHA256}, {"sha1-", crypto.SHA1}} {
		if !strings.Contains(" "+integrity, " "+kind.prefix) {
			continue
		}
		hash := kind.New()
		hash.Write(data)
		if !slices.Contains(strings.Fields(integrity), kind.prefix+base64.StdEncoding.EncodeToString(hash.Sum(nil))) {
			return errors.New("the tarball does not have the integrity digest that the registry lists; " +
				"try again, or tell the registry's operator")
		}
		return nil
	}
	return errors.New("the registry lists no integrity digest for the tarball, so it cannot be checked")
}
