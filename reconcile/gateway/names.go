package gateway

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

const (
	separator = "__"
	// maxName is the longest name that model APIs take.
	maxName   = 64
	maxPrefix = 40
	hashSize  = 8
)

// prefixOf is what the names of a server's tools and prompts start with. The
// first separator in a full name ends it, so no two servers can give one name.
func prefixOf(server string) string {
	if len(server) > maxPrefix || plain(server) != server || strings.Contains(server+"_", separator) {
		server = shorten(strings.ReplaceAll(plain(server), "_", "-"), server, maxPrefix/2+hashSize)
	}
	return server + separator
}

// fullNames gives each of a server's distinct names one that model APIs take.
// A name that needs no change always keeps its place.
func fullNames(prefix string, names []string) []string {
	full, taken := make([]string, len(names)), map[string]bool{}
	for i, name := range names {
		if len(prefix)+len(name) <= maxName && plain(name) == name {
			full[i], taken[prefix+name] = prefix+name, true
		}
	}
	for i, name := range names {
		for seed := name; full[i] == ""; seed += "\x00" {
			if short := prefix + shorten(plain(name), seed, maxName-len(prefix)); !taken[short] {
				full[i], taken[short] = short, true
			}
		}
	}
	return full
}

func plain(name string) string {
	return strings.Map(func(c rune) rune {
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '-' {
			return c
		}
		return '_'
	}, name)
}

func shorten(readable, seed string, size int) string {
	sum := sha256.Sum256([]byte(seed))
	return readable[:min(len(readable), size-hashSize-1)] + "-" + hex.EncodeToString(sum[:hashSize/2])
}

// owner finds the server that a full name belongs to.
func (g *Gateway) owner(full string) *upstream {
	for _, u := range g.all() {
		if strings.HasPrefix(full, u.prefix) && u.definition.Load() != nil {
			return u
		}
	}
	return nil
}

// named finds a server that is on, by its name or by its prefix.
func (g *Gateway) named(name string) *upstream {
	for _, u := range g.on() {
		if u.name == name || u.prefix == name+separator {
			return u
		}
	}
	return nil
}
