package spec

import (
	"path/filepath"
	"strings"
)

// Scope tells the three sorts of manifest apart.
type Scope int

const (
	// ProjectScope is a project's manifest, together with its local manifest.
	ProjectScope Scope = iota
	// UserScope is the user manifest.
	UserScope
	// FollowedScope is the manifest of a team repository that is applied at user level.
	FollowedScope
)

// Target is the manifest that a command works on, on one machine.
type Target struct {
	Host  Host
	Scope Scope
	// Dir is the real path of the manifest's folder.
	Dir string
	// URL is that of a followed repository.
	URL string
}

// AtUserLevel reports whether the manifest writes the apps' user-level files. All that it writes is personal.
func (t Target) AtUserLevel() bool { return t.Scope != ProjectScope }

// Role is how the manifest's files are decoded.
func (t Target) Role() Role {
	if t.AtUserLevel() {
		return User
	}
	return Project
}

// Arguments select the manifest on loadout's command line.
func (t Target) Arguments() []string {
	return [][]string{UserScope: {"--user"}, FollowedScope: {"--from", t.URL}}[t.Scope]
}

// Flag is the Arguments as text to put after a command in a message.
func (t Target) Flag() string { return strings.Join(append([]string{""}, t.Arguments()...), " ") }

// Gateway is the address under which the manifest's gateway is in the apps.
func (t Target) Gateway() Address { return GatewayAddress(t.Arguments()) }

// Absolute gives the whole path of a slot, before links are followed.
func (t Target) Absolute(path string) string {
	if IsHostPath(path) {
		return filepath.Clean(t.Host.Path(path))
	}
	return filepath.Join(t.Dir, path)
}

// Display is the inverse of Absolute.
func (t Target) Display(path string) string {
	if relative, err := filepath.Rel(t.Dir, path); err == nil && !t.AtUserLevel() && Inside(t.Dir, path) {
		return filepath.ToSlash(relative)
	}
	return t.Host.Short(path)
}

// Inside reports whether path is dir or lies below it. Both are clean and absolute.
func Inside(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == filepath.Separator || strings.HasSuffix(dir, string(filepath.Separator)))
}
