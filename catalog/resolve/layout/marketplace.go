package layout

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/source"
	"github.com/loadout/loadout/spec"
)

const marketplaceFile = ".claude-plugin/marketplace.json"

// ChoiceError says that a marketplace's plugin has yet to be picked.
type ChoiceError struct {
	// Wanted is the name that none of the plugins has, or "".
	Wanted  string
	Plugins []string
}

func (e *ChoiceError) Error() string {
	choices := strings.Join(e.Plugins, ", ")
	if e.Wanted == "" {
		return fmt.Sprintf(`is a marketplace of %d plugins; add plugin = "NAME" with one of: %s`, len(e.Plugins), choices)
	}
	return fmt.Sprintf("has no plugin %q.%s Set plugin to one of: %s",
		e.Wanted, spec.Suggest(e.Wanted, e.Plugins), choices)
}

func (r *reader) marketplace(plugin string) error {
	market, err := r.object(marketplaceFile)
	if err != nil {
		return err
	}
	listing, err := pick(listOf(market["plugins"]), plugin, r.label)
	if err != nil {
		return err
	}
	name := textOf(listing["name"])
	if given, local := listing["source"].(string); local {
		err = r.localPlugin(textOf(objectOf(market["metadata"])["pluginRoot"]), given, listing)
	} else {
		r.Elsewhere, err = remoteSource(objectOf(listing["source"]))
		r.Follow = func(snapshot *source.Snapshot, dir string) (Contents, error) {
			there := newReader(snapshot, dir, name)
			return there.finish(there.listed(listing, true))
		}
	}
	if err != nil {
		return fmt.Errorf("plugin %q: %w", name, err)
	}
	return nil
}

func pick(listings []any, plugin, label string) (object, error) {
	listings = slices.DeleteFunc(listings, func(listing any) bool { return textOf(objectOf(listing)["name"]) == "" })
	var names []string
	for _, listing := range listings {
		name := textOf(objectOf(listing)["name"])
		if strings.EqualFold(name, cmp.Or(plugin, label)) || plugin == "" && len(listings) == 1 {
			return objectOf(listing), nil
		}
		names = append(names, name)
	}
	if names == nil {
		return nil, fmt.Errorf("%w: %s lists no plugin", ErrNothing, marketplaceFile)
	}
	slices.Sort(names)
	return nil, &ChoiceError{Wanted: plugin, Plugins: names}
}

func (r *reader) localPlugin(pluginRoot, given string, listing object) error {
	dir, err := inside(given)
	if err != nil {
		return errors.New("its source leads outside the marketplace")
	}
	// Marketplaces differ on whether a ./ path starts at pluginRoot.
	if below, err := inside(path.Join(pluginRoot, dir)); err == nil && r.has(below) && (given == dir || !r.has(dir)) {
		dir = below
	}
	r.Root = r.at(dir)
	return r.listed(listing, dir == ".")
}

// listed reads the plugin that a listing leads to.
func (r *reader) listed(listing object, shared bool) error {
	if _, err := r.snapshot.List(r.Root); err != nil {
		return err
	}
	return r.claudePlugin(listing, shared && (listing["strict"] == false || !r.has(claudeManifest)))
}

func remoteSource(from object) (spec.Source, error) {
	location, revision := textOf(from["url"]), cmp.Or(textOf(from["sha"]), textOf(from["ref"]))
	s, want := spec.Source{Location: location, Ref: revision}, spec.Git
	switch kind := textOf(from["source"]); kind {
	case "github":
		s.Location = "github:" + textOf(from["repo"])
	case "url", "git-subdir":
		if strings.Count(location, "/") == 1 && !strings.Contains(location, ":") && location[0] != '.' && location[0] != '/' {
			s.Location = "github:" + location
		}
	case "npm":
		registry := strings.TrimSuffix(textOf(from["registry"]), "/")
		if registry != "" && registry != "https://registry.npmjs.org" {
			return s, errors.New(
				`it names an npm registry of its own; set that in .npmrc and declare the package with source = "npm:NAME"`)
		}
		s, want = spec.Source{Location: "npm:" + textOf(from["package"]), Version: textOf(from["version"])}, spec.Packaged
	case "archive":
		s, want = spec.Source{Location: location, SHA256: strings.ToLower(textOf(from["sha256"]))}, spec.Download
	case "command":
		return s, errors.New(
			"its source is a command, and installing executes nothing; get the plugin's files yourself and name their folder")
	default:
		return s, fmt.Errorf("its source is of the unknown kind %q; declare the plugin's own repository as the source", kind)
	}
	if s.Scheme() != want {
		return s, errors.New(
			"its source is no git URL, npm package or archive URL; declare the plugin's own repository as the source")
	}
	if parsed, err := url.Parse(s.Location); err == nil && parsed.User != nil && strings.HasPrefix(parsed.Scheme, "http") {
		return s, errors.New(
			"its URL holds credentials, which would be copied into the lock; declare the plugin's own repository as the source")
	}
	dir, err := inside(textOf(from["path"]))
	if dir != "." {
		s.Path = dir
	}
	return s, err
}
