package registry

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/fetch"
	"github.com/loadout/loadout/spec"
)

// CheckIndex refuses a PyPI package where uvx might pass over the user's index for the
// public one, which may have a stranger's package of that name. It does so where only
// pip is set to that index, and where an app does not pass on the variable that names it.
func (c *Client) CheckIndex(p spec.Package) error {
	if p.Registry != spec.PyPI {
		return nil
	}
	lookup, err := c.uvLookup(p)
	if err != nil {
		return err
	}
	for _, index := range lookup.indexes {
		if index.variable != "" && !sameIndex(index.URL, publicIndex) {
			return fmt.Errorf("its index comes from %s, which not every app passes on to uvx; "+
				"name the index in uv.toml, or give the server env = { %[1]s = env(%[1]q) }", index.variable)
		}
	}
	if !lookup.public {
		return nil
	}
	for _, setting := range c.pipSettings() {
		for address := range strings.FieldsSeq(setting.addresses) {
			if !slices.ContainsFunc(lookup.indexes, func(index uvIndex) bool { return sameIndex(index.URL, address) }) {
				return fmt.Errorf("%s names an index for pip, which uvx does not read, so it would run the public "+
					"package of this name; set index-url in %s to that index, or to %s if the public package is meant",
					setting.place, c.Host.Short(c.Host.Path("@dotconfig/uv/uv.toml")), publicIndex)
			}
		}
	}
	return nil
}

func sameIndex(a, b string) bool {
	return strings.TrimRight(fetch.Redact(a), "/") == strings.TrimRight(fetch.Redact(b), "/")
}

// pipSetting is the index URLs of one variable or file, with spaces between.
type pipSetting struct{ place, addresses string }

// pipIndexLine also takes the indented lines that continue a value.
var pipIndexLine = spec.LazyPattern(`(?mi)^[ \t]*(?:extra[-_])?index[-_]url[ \t]*[=:](.*(?:\n[ \t]+\w+://.*)*)`)

func (c *Client) pipSettings() []pipSetting {
	var settings []pipSetting
	for _, name := range []string{"PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL"} {
		settings = append(settings, pipSetting{name, c.Host.Getenv(name)})
	}
	for _, path := range pipFiles(c.Host) {
		data, _ := cmp.Or(c.Files, new(disk.Tracker)).ReadFile(path, maxSettings) // Most are missing.
		for _, match := range pipIndexLine().FindAllSubmatch(spec.PlainText(data), -1) {
			settings = append(settings, pipSetting{c.Host.Short(path), string(match[1])})
		}
	}
	return settings
}

// pipFiles lists where pip reads the settings of the user and of the machine.
func pipFiles(host spec.Host) []string {
	named := host.Getenv("PIP_CONFIG_FILE")
	if named == os.DevNull {
		return nil
	}
	name, older := "pip.conf", []string{"~/.pip/pip.conf", "/etc/pip.conf"}
	switch host.OS {
	case "windows":
		name, older = "pip.ini", []string{"~/pip/pip.ini"}
	case "darwin":
		older = append(older, "@config/pip/pip.conf", "/Library/Application Support/pip/pip.conf")
	}
	paths := []string{host.Path("@dotconfig/pip/" + name)}
	if named != "" {
		paths = append(paths, named)
	}
	for _, path := range older {
		paths = append(paths, host.Path(path))
	}
	for _, dir := range systemConfigDirs(host) {
		paths = append(paths, filepath.Join(dir, "pip", name))
	}
	return paths
}
