package spec

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// The files of a manifest, all in one folder.
const (
	ManifestFile = "extensions.hcl"
	ManifestDir  = "extensions.d"
	LockFile     = "extensions.lock.hcl"
)

// Document is the text of one HCL file, under the name that messages use.
type Document struct {
	Name string
	Data []byte
}

// Manifest is the declarations of a set of files.
type Manifest struct {
	Apps []string
	// Mode is the default for servers.
	Mode Mode
	// Items is sorted by address.
	Items []*Declaration
	// Sources holds the files' text, for faults that are found later.
	Sources map[string][]byte
}

// Find returns the declaration of an address, or nil.
func (m *Manifest) Find(address Address) *Declaration {
	i, ok := slices.BinarySearchFunc(m.Items, address, func(d *Declaration, a Address) int {
		return strings.Compare(string(d.Address), string(a))
	})
	if !ok {
		return nil
	}
	return m.Items[i]
}

// Addresses lists every declared address.
func (m *Manifest) Addresses() []Address {
	addresses := make([]Address, len(m.Items))
	for i, d := range m.Items {
		addresses[i] = d.Address
	}
	return addresses
}

// Decode reads a manifest from its files. apps are the names of the built-in
// apps. The error, a *Problems, holds every fault found.
func Decode(documents []Document, apps []string) (*Manifest, error) {
	d := decode(documents, false)
	d.checkApps(documents[0].Name, apps)
	return d.Manifest, d.problems.Err()
}

// DecodeCatalog reads entries that also carry a Listing, and choose no apps.
func DecodeCatalog(documents []Document) (*Manifest, error) {
	d := decode(documents, true)
	return d.Manifest, d.problems.Err()
}

type decoder struct {
	*Manifest
	problems *Problems
	listed   bool
	// unparsed is set once a file's syntax is at fault, so its content unknown.
	unparsed bool
	settings map[string]hcl.Range
	// declared is keyed in lower case, since some file systems ignore case.
	declared map[string]*Declaration
}

func decode(documents []Document, listed bool) *decoder {
	d := &decoder{
		Manifest: &Manifest{Mode: Direct}, problems: &Problems{}, listed: listed,
		settings: map[string]hcl.Range{}, declared: map[string]*Declaration{},
	}
	for _, document := range documents {
		if body := d.problems.parse(document.Name, document.Data); body != nil {
			d.file(&reader{Problems: d.problems, body: body, where: "at the top of a manifest"})
		} else {
			d.unparsed = true
		}
	}
	slices.SortFunc(d.Items, func(a, b *Declaration) int { return strings.Compare(string(a.Address), string(b.Address)) })
	d.Sources = d.problems.Sources
	return d
}

func (d *decoder) file(r *reader) {
	r.texts("apps", &d.Apps)
	readChoice(r, "mode", &d.Mode, Direct, Supervised)
	for name, attribute := range r.body.Attributes {
		if first, ok := d.settings[name]; ok {
			r.Add(attribute.NameRange, "Set twice", "%s is already set at %s. Keep one.", name, Line(first))
		}
		d.settings[name] = attribute.SrcRange
	}
	for _, kind := range Kinds {
		r.blocks(string(kind), 1, func(block *hclsyntax.Block, inner *reader) { d.item(kind, block, inner) })
	}
	r.finish()
}

func (d *decoder) item(kind Kind, block *hclsyntax.Block, r *reader) {
	item := &Declaration{Address: kind.Address(block.Labels[0]), At: block.DefRange(), Enabled: true, block: block}
	if err := CheckName(block.Labels[0]); err != nil {
		r.Add(block.LabelRanges[0], "Wrong name", "%q cannot be installed: %v.", block.Labels[0], err)
	}
	if d.listed {
		item.Listing.read(r)
	}
	item.read(r)
	key := strings.ToLower(string(item.Address))
	if first := d.declared[key]; first != nil {
		r.Add(item.At, "Declared twice", "%s is already declared at %s. Rename or remove one.", first.Address, Line(first.At))
		return
	}
	d.declared[key] = item
	d.Items = append(d.Items, item)
}

func (d *decoder) checkApps(mainFile string, known []string) {
	check := func(at hcl.Range, apps []string) {
		for _, app := range apps {
			if !slices.Contains(known, app) {
				d.problems.Add(at, "Unknown app", "%q is not one of: %s.%s", app, strings.Join(known, ", "), Suggest(app, known))
			} else if !d.unparsed && d.Apps != nil && !slices.Contains(d.Apps, app) {
				d.problems.Add(at, "App not chosen", "%q is not in the manifest's own apps. Add it there, or remove it here.", app)
			}
		}
	}
	check(d.settings["apps"], d.Apps)
	for _, item := range d.Items {
		check(item.Where("apps"), item.Apps)
	}
	if _, set := d.settings["apps"]; !set && !d.unparsed && len(d.Items) > 0 {
		top := hcl.Range{Filename: mainFile, Start: hcl.InitialPos, End: hcl.InitialPos}
		d.problems.Add(top, "No apps chosen", "Add a line such as apps = [\"claude-code\", \"cursor\"]. The apps are: %s.", strings.Join(known, ", "))
	}
}
