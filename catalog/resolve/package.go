package resolve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/loadout/loadout/catalog/resolve/layout"
	"github.com/loadout/loadout/drivers/source"
	"github.com/loadout/loadout/spec"
)

const (
	maxNesting = 16
	// maxPackages stops packages that multiply on their way down.
	maxPackages = 5000
)

// parent is an opened package, as its members see it.
type parent struct {
	*task
	content
	// root is the folder in the snapshot that package.root stands for.
	root string
	// files reads that folder, once.
	files func() (spec.Tree, error)
	mode  spec.Mode
	// untracked reports whether its folder has a file that git does not track and this machine has not applied.
	untracked func() bool
	// off holds the addresses that the package's own manifest switches off.
	off []string
	// follow reads the plugin that a marketplace only points to.
	follow func(*source.Snapshot, string) (layout.Contents, error)
}

// unpack resolves all that a package holds.
func (r *Resolver) unpack(ctx context.Context, t *task) ([]*spec.Item, error) {
	opened, err := r.open(ctx, t)
	if err != nil {
		return nil, err
	}
	r.concealUntracked(t, nil)
	p := &parent{task: t, content: opened}
	p.files = sync.OnceValues(func() (spec.Tree, error) { return p.Tree(p.root, source.RemoteLimits) })
	p.untracked = sync.OnceValue(func() bool { return r.holdsUntracked(t.outermost().inCheckout) })
	if err := r.checkNesting(p); err != nil {
		return nil, err
	}
	declarations, err := r.contents(p)
	if err != nil {
		return nil, naming(t.from, err)
	}
	held := make([]spec.Address, len(declarations))
	for i, d := range declarations {
		held[i] = d.Address
	}
	members := r.all(ctx, slices.DeleteFunc(declarations, func(d *spec.Declaration) bool { return !p.takes(d.Address) }), p)
	for _, member := range members {
		held = append(held, member.Address)
	}
	for _, pattern := range slices.Concat(t.Include, t.Exclude) {
		if !slices.ContainsFunc(held, func(address spec.Address) bool { return spec.MatchesAny([]string{pattern}, string(address)) }) {
			t.item.Warnings = append(t.item.Warnings, fmt.Sprintf("nothing in it matches %q.%s", pattern, spec.Suggest(pattern, held)))
		}
	}
	return members, nil
}

// identity is the same for two packages only where their content is.
func (p *parent) identity() string {
	if p.onDisk != "" {
		return path.Join(p.onDisk, p.path)
	}
	if p.in != nil && p.Snapshot == p.in.Snapshot {
		return p.item.Source.Location + " " + p.path
	}
	return p.from.Location + " " + p.path
}

func (r *Resolver) checkNesting(p *parent) error {
	chain := spec.Join(append(slices.Clip(p.item.Packages), p.Address), " -> ")
	for above := p.in; above != nil; above = above.in {
		if above.identity() == p.identity() && above.Plugin == p.Plugin {
			return fmt.Errorf("packages include each other in a cycle: %s, which is %s again; remove one of these blocks", chain, above.Address)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.expanded++; r.expanded > maxPackages {
		return fmt.Errorf("more packages are included than the limit of %d", maxPackages)
	}
	if len(p.item.Packages) >= maxNesting {
		return fmt.Errorf("packages are nested deeper than the limit of %d: %s", maxNesting, chain)
	}
	return nil
}

// contents lists a package's members, whatever its layout.
func (r *Resolver) contents(p *parent) ([]*spec.Declaration, error) {
	p.root = p.path
	documents, err := p.documents()
	if err != nil {
		return nil, err
	}
	if documents != nil && p.Plugin == "" {
		return r.declared(p, documents)
	}
	layouts <- struct{}{}
	defer func() { <-layouts }()
	var found layout.Contents
	if p.in != nil && p.in.follow != nil {
		found, err = p.in.follow(p.Snapshot, p.path)
	} else {
		found, err = layout.Read(p.Snapshot, p.path, p.Plugin, p.Address.Name())
	}
	if err != nil {
		return nil, err
	}
	if found.Elsewhere.Location != "" {
		p.follow = found.Follow
		return p.elsewhere(found.Elsewhere)
	}
	p.root, p.item.Layout, p.item.Description = found.Root, found.Name, found.Description
	p.item.Warnings = append(p.item.Warnings, found.Notes...)
	declarations := make([]*spec.Declaration, len(found.Members))
	for i, member := range found.Members {
		d := &spec.Declaration{Address: member.Address, At: p.At, Enabled: true}
		if declarations[i] = d; member.Server != nil {
			d.Server = *member.Server
		} else {
			// Paths in a package start at its folder, and the layout's at the snapshot's root.
			d.Source.Location = "./" + strings.Repeat("../", len(strings.FieldsFunc(p.path, func(c rune) bool { return c == '/' }))) + member.Path
		}
	}
	return declarations, nil
}

// elsewhere stands a package of its own, with a pin of its own, for a plugin
// that a marketplace only points to.
func (p *parent) elsewhere(at spec.Source) ([]*spec.Declaration, error) {
	if !at.Remote() {
		return nil, fmt.Errorf("its marketplace names %s, which is no remote source", at)
	}
	p.item.Layout = "Claude marketplace"
	name := p.Address.Name() + "-plugin"
	return []*spec.Declaration{{Address: spec.KindPackage.Address(name), At: p.At, Enabled: true, Source: at, MaxMB: p.MaxMB}}, nil
}

// documents reads the manifest of a package in loadout's own layout, or gives nil.
func (p *parent) documents() ([]spec.Document, error) {
	names := []string{spec.ManifestFile}
	fragments, _ := p.List(path.Join(p.path, spec.ManifestDir)) // Most packages have none.
	for _, entry := range fragments {
		if spec.IsFragment(entry.Name) {
			names = append(names, spec.ManifestDir+"/"+entry.Name)
		}
	}
	var documents []spec.Document
	size := 0
	for _, name := range names {
		data, err := p.ReadFile(path.Join(p.path, name), int64(spec.MaxManifest-size))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		size += len(data)
		documents = append(documents, spec.Document{Name: string(p.Address) + "/" + name, Data: data})
	}
	return documents, nil
}

func (r *Resolver) declared(p *parent, documents []spec.Document) ([]*spec.Declaration, error) {
	if err := r.budget.countManifest(documents); err != nil {
		return nil, err
	}
	manifest, err := spec.Decode(spec.Packed, documents, nil)
	if err != nil {
		return nil, fmt.Errorf("its manifest has faults:\n%s", err.Error())
	}
	r.mu.Lock()
	maps.Copy(r.problems.Sources, manifest.Sources)
	r.mu.Unlock()
	p.item.Layout = "loadout"
	if manifest.Mode != spec.Direct {
		p.mode = manifest.Mode
	}
	for _, off := range manifest.Off {
		if off.Workspace == "" {
			p.off = append(p.off, string(off.Target))
		}
	}
	foreign := slices.DeleteFunc(slices.Clone(manifest.Apps), func(app string) bool { return slices.Contains(p.item.Apps, app) })
	if len(foreign)+len(manifest.Described)+len(manifest.Workspaces) > 0 {
		p.item.Warnings = append(p.item.Warnings, "its own apps and workspaces are ignored, since a package cannot add any")
	}
	return slices.Clone(manifest.Items), nil
}

// takes applies the include, exclude and off lists of a package and of those above it.
func (p *parent) takes(address spec.Address) bool {
	name := string(address)
	for ; p != nil; p = p.in {
		// A package is opened for what it may hold that is included.
		included := p.Include == nil || spec.MatchesAny(p.Include, name) || address.Kind() == spec.KindPackage
		if !included || spec.MatchesAny(p.Exclude, name) || slices.Contains(p.off, name) {
			return false
		}
		// To include a package is to include what is in it.
		if p.in != nil && spec.MatchesAny(p.in.Include, string(p.Address)) && !spec.MatchesAny(p.in.Exclude, name) {
			name = string(p.Address)
		}
	}
	return true
}

// adopt makes an item follow its package.
func (p *parent) adopt(item *spec.Item) {
	own := item.Apps
	item.Apps = slices.DeleteFunc(slices.Clone(p.item.Apps), func(app string) bool { return own != nil && !slices.Contains(own, app) })
	item.Packages, item.Workspaces, item.Personal = append(slices.Clip(p.item.Packages), p.Address), p.item.Workspaces, p.item.Personal
	if scheme := item.Source.Scheme(); scheme == spec.Local || scheme == spec.Inline {
		item.Source, item.Inherited = p.item.Source, cmp.Or(p.item.Pin.Revision(), p.item.Inherited, spec.Unpinned)
		item.SignedBy = p.item.SignedBy
	}
}

// openMember finds a member's local source, which stays inside the package's source.
func (r *Resolver) openMember(t *task) (content, error) {
	p, location := t.in, strings.ReplaceAll(t.from.Location, `\`, "/")
	if !strings.HasPrefix(location, ".") {
		return content{}, fmt.Errorf("%s is a path on this machine, which a package may not read", t.from)
	}
	c := p.content
	if c.path = path.Join(p.path, location); !t.from.IsArchive() {
		c.path = path.Join(c.path, t.from.Path)
		return c, nil
	}
	data, err := p.ReadFile(c.path, int64(max(source.PackedMB, p.MaxMB))<<20)
	if err == nil {
		err = r.checkMember(t, c.path, data)
	}
	if err == nil {
		c.Snapshot, err = r.Store.Unpack(data, p.MaxMB, false)
	}
	if err == nil {
		c.Snapshot = c.Within(p.Denied(c.path))
	}
	c.path, c.onDisk = t.from.Path, ""
	return c, naming(t.from, err)
}
