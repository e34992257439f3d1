package spec

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Registries says where a manifest's registry: sources are looked up.
type Registries struct {
	// URL is that of the MCP Registry, where the manifest sets one.
	URL     string
	Indexes []Index
}

// Index is a registry block: a JSON file that lists items.
type Index struct {
	Name, URL string
	// Personal marks a block of the local manifest.
	Personal bool

	at hcl.Range
}

// Index returns the block of a name.
func (r Registries) Index(name string) (Index, bool) {
	for _, index := range r.Indexes {
		if index.Name == name {
			return index, true
		}
	}
	return Index{}, false
}

// IndexOf returns the block that a registry: source names.
func (r Registries) IndexOf(s Source) (Index, bool) {
	name, _, _ := strings.Cut(s.Name(), "/")
	return r.Index(name)
}

// For gives what a personal item, or else one of the team's, may use.
func (r Registries) For(personal bool) Registries {
	r.Indexes = slices.DeleteFunc(slices.Clone(r.Indexes), func(index Index) bool { return index.Personal && !personal })
	return r
}

func (d *decoder) registries(r *reader) {
	if !d.personal {
		readRegistryURL(r, "registry_url", &d.Registries.URL)
	}
	r.blocks("registry", 1, func(block *hclsyntax.Block, inner *reader) {
		index := Index{Name: block.Labels[0], Personal: d.personal, at: block.DefRange()}
		r.checkLabel(block, "name a registry", CheckName)
		readRegistryURL(inner, "url", &index.URL)
		if !inner.has("url") {
			r.Add(index.at, "Url missing", "A registry needs the url of its index, such as \"https://example.com/index.json\".")
		}
		if first, ok := d.Registries.Index(index.Name); ok {
			r.Add(index.at, "Declared twice", "The registry %s is already declared at %s. Rename or remove one.", index.Name,
				Line(first.at))
		}
		d.Registries.Indexes = append(d.Registries.Indexes, index)
	})
}

func readRegistryURL(r *reader, name string, into *string) {
	if !readText(r, name, into) {
		return
	}
	if parsed, ok := parseWebURL(*into); !ok {
		r.reject(name, "Wrong url", "A registry's url starts with https:// or http:// and names a host.")
	} else if _, password := parsed.User.Password(); password && !strings.HasSuffix(r.at(name).Filename, LocalFile) {
		r.reject(name, "Credentials in a url",
			"Everyone who reads the manifest would have them. Remove them, or declare the registry in %s.", LocalFile)
	}
}

// IsRegistryName reports whether name has the form INDEX/ENTRY or NAMESPACE/SERVER.
// Such a name means nothing to a shell or in a URL's path.
func IsRegistryName(name string) bool {
	first, second, _ := strings.Cut(name, "/")
	isPart := func(word string) bool { return strings.Trim(word, ".") != "" && plainName().MatchString(word) }
	return len(name) <= 200 && isPart(first) && isPart(second)
}
