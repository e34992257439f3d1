package spec

import (
	"encoding/hex"
	"net/url"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/agext/levenshtein"
)

// Source is where an item's content or definition comes from, as declared.
type Source struct {
	// Location is the source attribute: "./dir", "github:owner/repo", "catalog:name".
	Location string `json:"source,omitempty"`
	// Path is a folder or file inside the source.
	Path string `json:"path,omitempty"`
	// Ref is a branch, tag or commit.
	Ref string `json:"ref,omitempty"`
	// Version is a range over tags or releases.
	Version string `json:"version,omitempty"`
	// SHA256 is the digest that an archive must have.
	SHA256 string `json:"sha256,omitempty"`
}

// Scheme classifies a source.
type Scheme string

// The schemes. Inline is an item with no source attribute.
const (
	Inline  Scheme = "inline"
	Local   Scheme = "local"
	Catalog Scheme = "catalog"
	Git     Scheme = "git"
	// Download is an archive at a URL. One at a path is Local.
	Download Scheme = "download"
	Packaged Scheme = "package"
	// Registered is an entry of a declared index, or of the MCP Registry.
	Registered Scheme = "registry"
	unknown    Scheme = ""
)

var prefixes = []string{"catalog:", "github:", "npm:", "pypi:", "oci:", "registry:"}

// Scheme tells what sort of place Location is.
func (s Source) Scheme() Scheme {
	prefix, rest, hasPrefix := strings.Cut(s.Location, ":")
	lower := strings.ToLower(s.Location)
	switch {
	case s.Location == "":
		return Inline
	case s.Location == "." || s.Location == ".." || HasAnyPrefix(s.Location, "./", "../", `.\`, `..\`, "/", "~/"),
		len(prefix) == 1 && HasAnyPrefix(rest, `\`, "/"):
		return Local
	case !hasPrefix || rest == "" || strings.HasPrefix(prefix, "-"):
		return unknown
	case prefix == "catalog":
		return Catalog
	case prefix == "registry":
		return Registered
	case prefix == string(NPM) || prefix == string(PyPI) || prefix == string(OCI):
		return Packaged
	case s.IsArchive() && HasAnyPrefix(lower, "https://", "http://"):
		return Download
	case prefix == "github" || HasAnyPrefix(lower, "https://", "http://", "ssh://", "git://", "file://"):
		return Git
	case strings.ContainsAny(prefix, "/ ") || HasAnyPrefix(rest, "//", ":"):
		return unknown
	case strings.ContainsAny(prefix, "@.") || strings.HasSuffix(rest, ".git") || !misspelt(prefix):
		return Git // scp-like, with a host name or an ssh alias
	}
	return unknown
}

// misspelt reports whether a word before a colon is more likely a slip for one
// of the prefixes than an ssh alias.
func misspelt(word string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool {
		return levenshtein.Distance(strings.ToLower(word)+":", prefix, nil) <= 2
	})
}

// IsArchive reports whether Location names a zip or a tarball.
func (s Source) IsArchive() bool {
	name, _, _ := strings.Cut(strings.ToLower(s.Location), "?")
	if strings.HasPrefix(name, "registry:") {
		return false
	}
	return strings.HasSuffix(name, ".zip") || strings.HasSuffix(name, ".tgz") || strings.HasSuffix(name, ".tar.gz")
}

// Name is what follows the prefix of a catalog, registry or package source.
func (s Source) Name() string {
	_, name, _ := strings.Cut(s.Location, ":")
	return name
}

// Package is the package that a Packaged source names, at the declared version.
func (s Source) Package() Package {
	registry, name, _ := strings.Cut(s.Location, ":")
	return Package{Registry: Registry(registry), Name: name, Version: s.Version}
}

// String shows the source to a person.
func (s Source) String() string {
	text := s.Location
	if s.Path != "" {
		text += ", path " + s.Path
	}
	if s.Ref != "" {
		text += ", ref " + s.Ref
	}
	if s.Version != "" {
		text += ", version " + s.Version
	}
	return text
}

// HasAnyPrefix reports whether s starts with one of the prefixes.
func HasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

func (s *Source) read(r *reader) {
	if r.has("source") {
		*s = Source{}
	}
	readText(r, "source", &s.Location)
	readText(r, "path", &s.Path)
	readText(r, "ref", &s.Ref)
	readText(r, "version", &s.Version)
	readText(r, "sha256", &s.SHA256)
	s.Path = cleanPath(s.Path)
	if s.Path == "." {
		s.Path = ""
	}
}

// Body is the source's attributes.
func (s Source) Body() (b Body) {
	b.Text("source", s.Location)
	b.Text("path", s.Path)
	b.Text("ref", s.Ref)
	b.Text("version", s.Version)
	b.Text("sha256", s.SHA256)
	return b
}

func (s Source) check(r *reader) {
	scheme := s.Scheme()
	if scheme == unknown {
		prefix, _, _ := strings.Cut(s.Location, ":")
		r.reject("source", "Unknown source",
			"A source is a path that starts with ./, a git URL, or starts with one of: %s.%s",
			strings.Join(prefixes, " "), Suggest(prefix+":", prefixes))
		return
	}
	if scheme == Registered && !IsRegistryName(s.Name()) {
		r.reject("source", "Wrong registry source",
			"Write registry:INDEX/ENTRY, or a name in the MCP Registry such as registry:com.example/server. "+
				"A range goes in version.")
	}
	if parsed, err := url.Parse(s.Location); err == nil && parsed.User != nil && strings.HasPrefix(parsed.Scheme, "http") {
		if _, ok := parsed.User.Password(); ok || len(parsed.User.Username()) > 30 {
			r.reject("source", "Credentials in a source",
				"They would be copied into the lock. Remove them and use a git credential helper.")
		}
	}
	if s.Path == ".." || HasAnyPrefix(s.Path, "../", "/") {
		r.reject("path", "Path leaves the source", "path names a folder or file inside the source.")
	} else if s.Path != "" && (scheme == Inline || scheme == Catalog) {
		r.reject("path", "Attribute does not apply", "path needs a folder or git source.")
	}
	if sum, err := hex.DecodeString(s.SHA256); s.SHA256 != "" && !s.IsArchive() {
		r.reject("sha256", "Attribute does not apply", "sha256 is for a source that ends in .zip, .tgz or .tar.gz.")
	} else if s.SHA256 != "" && (err != nil || len(sum) != 32) {
		r.reject("sha256", "Wrong digest", "sha256 is 64 hex digits, as sha256sum prints them.")
	}
	if s.Ref != "" && scheme != Git {
		r.reject("ref", "Attribute does not apply", "ref needs a git source.")
	}
	switch {
	case s.Version == "":
	case s.Ref != "":
		r.reject("version", "Both ref and version", "Each picks a revision. Remove one.")
	case scheme == Local || scheme == Inline || scheme == Download:
		r.reject("version", "Attribute does not apply", "version needs a git, package or registry source.")
	case scheme == Git:
		if _, err := semver.NewConstraint(s.Version); err != nil {
			r.reject("version", "Wrong version",
				"Write a version or a range, such as \"1.4.2\" or \"^1.4\". For a branch, use ref.")
		}
	}
}

// Remote reports whether resolving the source may take the network.
func (s Source) Remote() bool {
	return s.Scheme() != Local && s.Scheme() != Inline && s.Scheme() != Catalog
}
