package reconcile

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/drivers/edit"
	"github.com/loadout/loadout/drivers/worktree"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

// privacy keeps personal entries out of what git shares.
type privacy struct {
	u *run
	// shared holds the real paths that a team's manifest writes.
	shared map[string]bool
	// personal holds, by real path, the records of the slots that are personal or are this manifest's
	// own. In a file that the team's outputs no longer use, those of the team are about to go.
	personal map[string][]plan.Record
	// whole remembers the answers of whollyPersonal.
	whole map[string]bool
	// surveyed holds the projects whose state has been read into those.
	surveyed map[string]bool
}

func (u *run) newPrivacy() *privacy {
	p := &privacy{
		u: u, shared: map[string]bool{}, personal: map[string][]plan.Record{},
		whole: map[string]bool{}, surveyed: map[string]bool{u.Dir: true},
	}
	for _, record := range u.records() {
		path := u.realPath(record.Slot.Path)
		p.personal[path] = append(p.personal[path], record)
	}
	for _, locked := range u.lock.pins {
		for _, written := range locked.Outputs {
			if written.Slot.Shared() && u.hasLocal() {
				path := u.realPath(written.Slot.Path)
				p.personal[path] = append(p.personal[path], plan.Record{Slot: written.Slot})
			}
		}
	}
	return p
}

// tree is the git work tree that holds a real path, or nil.
func (u *run) tree(path string) *worktree.Tree {
	root := u.files.Repository(filepath.Dir(path))
	if root != "" && u.trees[root] == nil {
		u.trees[root] = worktree.Open(u.files, u.Host, root)
	}
	return u.trees[root]
}

// gitFailure says why git could not be asked. A plan that rests on a guess could show personal files to it.
func (u *run) gitFailure() (err error) {
	for _, tree := range u.trees {
		err = cmp.Or(err, tree.Err())
	}
	return err
}

// reserve notes the team's outputs, which are committed sooner or later.
func (p *privacy) reserve(outputs []app.Output) {
	for _, output := range outputs {
		p.shared[p.u.realPath(output.Slot.Path)] = true
	}
}

// survey learns what another manifest has written in a folder.
func (p *privacy) survey(manifestDir string) {
	if p.surveyed[manifestDir] {
		return
	}
	p.surveyed[manifestDir] = true
	inventory, _ := state.For(p.u.Host, manifestDir).Inventory(p.u.files) // Damaged state is reported with its own manifest.
	other := Reconciler{Host: p.u.Host, Dir: manifestDir}
	for _, record := range inventory.Records {
		if path := p.u.realPath(other.absolute(record.Slot.Path)); record.Personal {
			p.personal[path] = append(p.personal[path], record)
		} else {
			p.shared[path] = true
		}
	}
}

// unshared reports whether git will never carry a slot to anyone else.
func (p *privacy) unshared(slot spec.Slot) bool {
	path := p.u.realPath(slot.Path)
	tree := p.u.tree(path)
	return tree == nil || tree.Ignores(path, slot.Form == spec.Folder) && !tree.Tracks(path)
}

// Takes reports whether a path may hold personal entries. A file that merely
// has not been added yet may not: hiding it from git would hide someone's work.
func (p *privacy) Takes(site app.Site, slotPath string, private bool) bool {
	path := p.u.realPath(slotPath)
	tree := p.u.tree(path)
	if !site.Holds(slotPath) || tree == nil {
		return true
	}
	if tree.Tracks(path) {
		return false
	}
	p.survey(site.Dir)
	p.survey(tree.Root)
	switch {
	case tree.Ignores(path, false):
		return true
	case p.shared[path] || !tree.CanHide(path):
		return false
	case private || !p.u.exists(slotPath):
		return true
	}
	p.survey(state.UserDir(p.u.Host))
	return p.whollyPersonal(slotPath, path, tree.Hides(path))
}

// warnOfHidden names the team's outputs that git still ignores because the user manifest had them first.
func (p *privacy) warnOfHidden(renderer *app.Renderer) {
	tree := p.u.tree(p.u.realPath(spec.ManifestFile))
	for _, output := range renderer.Outputs {
		path := p.u.realPath(output.Slot.Path)
		own := func(record plan.Record) bool { return record.Personal && record.Slot.Path == output.Slot.Path }
		if tree != nil && tree.Hides(path) && !slices.ContainsFunc(p.u.inventory.Records, own) {
			renderer.Notice(output.Address, "git ignores %s, which was a personal file; run loadout apply --user so that it can be committed", output.Slot.Path)
		}
	}
}

// exclusions tells git to ignore each personal output that it would otherwise
// offer to add, through its own private list.
func (p *privacy) exclusions(outputs []app.Output) []app.Output {
	type owner struct {
		address spec.Address
		tree    *worktree.Tree
	}
	lines, order := map[owner]map[string]bool{}, []owner{}
	hide := func(address spec.Address, slot spec.Slot, files spec.Tree) {
		path := p.u.realPath(slot.Path)
		tree := p.u.tree(path)
		if tree == nil {
			return
		}
		line, visible := tree.Pattern(path), slot.Form != spec.Folder && !tree.Ignores(path, false)
		if slot.Form == spec.Folder {
			// A line for the folder alone would give way to a negation of the folder.
			line += "/**"
			visible = slices.ContainsFunc(files, func(file spec.File) bool {
				return !tree.Ignores(filepath.Join(path, file.Path), false)
			})
		}
		if !visible {
			return
		}
		key := owner{address, tree}
		if lines[key] == nil {
			lines[key], order = map[string]bool{}, append(order, key)
		}
		lines[key][line] = true
	}
	if p.u.hasLocal() {
		hide(plan.LocalAddress, spec.Slot{Path: spec.LocalFile}, nil)
		hide(plan.LocalAddress, spec.Slot{Path: spec.LocalLockFile}, nil)
	}
	if path := p.u.realPath(spec.LocalFile); p.u.hasLocal() && p.u.tree(path) != nil && !p.u.tree(path).CanHide(path) {
		p.u.warn("a ! line in .gitignore brings %s back, so git offers to add it; put extensions.local.* after that line", spec.LocalFile)
	}
	for _, output := range outputs {
		if output.Site.Holds(output.Slot.Path) {
			hide(output.Address, output.Slot, output.Files)
		}
	}
	exclusions := make([]app.Output, len(order))
	for i, key := range order {
		// Linked work trees, and a project and the user manifest, share one list.
		name := string(key.address.Kind()) + "-" + string(spec.DigestOf([]byte(p.u.Dir + key.tree.Root + string(key.address))))[:12]
		site := app.Site{Dir: filepath.Dir(filepath.Dir(p.u.realPath(key.tree.Exclude))), Personal: true}
		site.Prefix = p.u.display(site.Dir) + "/"
		exclusions[i] = app.Output{
			Slot:    spec.Slot{Form: spec.Region, Path: site.Prefix + "info/exclude", Key: []string{strings.Map(lettersOnly, name)}},
			Address: key.address, Site: site, Format: edit.Markdown, Reason: "keeps your own files out of git",
			Value: strings.Join(slices.Sorted(maps.Keys(lines[key])), "\n"),
		}
	}
	return exclusions
}

func lettersOnly(c rune) rune {
	if c >= 'a' && c <= 'z' || c >= '0' && c <= '9' {
		return c
	}
	return '-'
}

// isExclusion reports whether a slot is a part of git's private list.
func isExclusion(slot spec.Slot) bool {
	return slot.Form == spec.Region && strings.HasSuffix(slot.Path, "/info/exclude")
}
