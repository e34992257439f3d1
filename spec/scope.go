package spec

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Workspace is a named folder: a subfolder of a project, or any folder in the
// user manifest.
type Workspace struct {
	Name string
	// Path is slash-separated and clean.
	Path string
	At   hcl.Range
	// Personal marks one that only the local manifest declares.
	Personal bool
}

// Off switches something off in one place.
type Off struct {
	// Target is an address, or file:PATH for a hand-written rule file.
	Target Address
	// Workspace is empty for the whole project.
	Workspace string
	At        hcl.Range
	// Personal marks one from the local manifest.
	Personal bool
}

// File is the path in a file:PATH target.
func (a Address) File() (path string, ok bool) { return strings.CutPrefix(string(a), "file:") }

// OffTarget is the one spelling of a string in an off list.
func OffTarget(text string) Address {
	if file, ok := Address(text).File(); ok {
		return Address("file:" + cleanPath(file))
	}
	return Address(text)
}

func (d *decoder) workspace(block *hclsyntax.Block, r *reader) {
	w := &Workspace{Name: block.Labels[0], At: block.DefRange(), Personal: d.personal}
	r.checkLabel(block, "name a workspace", CheckName)
	readText(r, "path", &w.Path)
	d.off(r, w.Name)
	first := d.Workspaces[w.Name]
	switch {
	case first != nil && d.personal && !first.Personal && w.Path == "":
		return // The local manifest adds to the team's workspace.
	case first != nil:
		r.Add(w.At, "Declared twice", "The workspace %q already has its path at %s. Rename or remove one.", w.Name,
			Line(first.At))
		return
	case w.Path == "":
		r.Add(w.At, "Path missing", "A workspace needs path = \"FOLDER\".")
	}
	w.Path = cleanPath(w.Path)
	if d.Role != User && !staysInside(w.Path) {
		r.reject("path", "Workspace outside the project",
			"In a project, path is a subfolder. Name other folders in the user manifest.")
	}
	d.Workspaces[w.Name] = w
}

// cleanPath gives a path that a user wrote with either kind of slash one spelling.
func cleanPath(p string) string { return path.Clean(strings.ReplaceAll(p, `\`, "/")) }

// staysInside reports whether a clean, slash-separated path stays inside the folder that it starts from.
func staysInside(p string) bool {
	return p != ".." && !HasAnyPrefix(p, "../", "/", "~", "${") && !strings.Contains(p, ":")
}

func (d *decoder) off(r *reader, workspace string) {
	var list []Off
	readList(r, "off", &list, func(expr hclsyntax.Expression) Off {
		off := Off{Target: OffTarget(r.textOf(expr)), Workspace: workspace, At: expr.Range(), Personal: d.personal}
		if file, ok := off.Target.File(); ok {
			if file == "." || !staysInside(file) {
				r.Add(off.At, "Wrong file", "Write file: and a path inside the workspace, such as \"file:CLAUDE.md\".")
			}
		} else if kind := off.Target.Kind(); !slices.Contains(Kinds, kind) || kind.CheckName(off.Target.Name()) != nil {
			r.Add(off.At, "Address expected",
				"Write KIND.NAME, such as \"server.db\", or \"file:CLAUDE.md\". The kinds are %s.%s",
				Join(Kinds, ", "), Suggest(string(kind), Kinds))
		}
		return off
	})
	if workspace == "" && d.Role == User && len(list) > 0 {
		r.reject("off", "Off everywhere",
			"In the user manifest, off belongs in a workspace block. To switch an item off everywhere, set enabled = false.")
	}
	d.Off = append(d.Off, list...)
}

func (d *decoder) checkWorkspaces() {
	names := slices.Sorted(maps.Keys(d.Workspaces))
	for _, item := range d.all {
		for _, name := range item.Workspaces {
			if w := d.Workspaces[name]; !d.unparsed && (w == nil || w.Personal && !item.Personal) {
				d.problems.Add(item.Where("workspaces"), "Unknown workspace",
					"No workspace %q is declared.%s Add workspace %q { path = \"FOLDER\" }.",
					name, Suggest(name, names), name)
			}
		}
	}
}
