package npm

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/program"
	"github.com/loadout/loadout/spec"
)

// commandLine launches the program of the package installed at root.
func commandLine(host spec.Host, root string, p spec.Package) ([]string, error) {
	bins, err := readBins(root, p.Name)
	if err != nil {
		return nil, err
	}
	relative, err := chooseBin(bins, p)
	if err != nil {
		return nil, fmt.Errorf("%s@%s %w", p.Name, p.Version, err)
	}
	// Like npm, this reads the path as if the package's folder were the root.
	file := filepath.Join(root, filepath.FromSlash(path.Clean("/"+strings.ReplaceAll(relative, `\`, "/"))))
	head, err := readHead(file)
	if err != nil {
		return nil, fmt.Errorf("%s@%s lacks its program: %w; if an install script makes it, set install_scripts = true",
			p.Name, p.Version, err)
	}
	options, script := nodeOptions(file, head)
	if !script {
		return []string{file}, nil
	}
	node, err := program.Find(host, "", "node")
	if err != nil {
		return nil, err
	}
	return slices.Concat([]string{node}, options, []string{file}), nil
}

// readBins maps the names of a package's programs to their paths.
func readBins(root, name string) (map[string]string, error) {
	var manifest struct{ Bin, Directories json.RawMessage }
	file := filepath.Join(root, "package.json")
	data, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal([]byte(decodeText(data)), &manifest)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w; delete the file to have the package installed again", file, err)
	}
	var (
		single      string
		named       map[string]string
		directories struct{ Bin string }
	)
	bins := map[string]string{}
	switch {
	case json.Unmarshal(manifest.Bin, &single) == nil && single != "":
		bins[path.Base(name)] = single
	case json.Unmarshal(manifest.Bin, &named) == nil && len(named) > 0:
		for name, target := range named {
			bins[path.Base(name)] = target
		}
	case json.Unmarshal(manifest.Directories, &directories) == nil && filepath.IsLocal(directories.Bin):
		entries, _ := os.ReadDir(filepath.Join(root, directories.Bin))
		for _, entry := range entries {
			if !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
				bins[entry.Name()] = path.Join(directories.Bin, entry.Name())
			}
		}
	}
	return bins, nil
}

// chooseBin picks as npx does: the only program, or else the one named after the package.
func chooseBin(bins map[string]string, p spec.Package) (string, error) {
	name := p.Bin
	if name == "" {
		if targets := slices.Compact(slices.Collect(maps.Values(bins))); len(targets) == 1 {
			return targets[0], nil
		}
		name = path.Base(p.Name)
	}
	if target, ok := bins[name]; ok {
		return target, nil
	}
	if len(bins) == 0 {
		return "", fmt.Errorf("has no program to run; check that %s is the server's package", p.Name)
	}
	return "", fmt.Errorf("has no program named %q; set bin to one of %q", name, slices.Sorted(maps.Keys(bins)))
}

func readHead(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, 256))
	return decodeText(head), err
}

// nodeOptions tells a Node script by its #! line, or by its name where it has
// none, and gives the options that the line passes to node.
func nodeOptions(file, head string) (options []string, script bool) {
	line, ok := strings.CutPrefix(head, "#!")
	if !ok {
		// Some install scripts put a native program in the place of a .js launcher.
		return nil, !strings.Contains(head, "\x00") && slices.Contains([]string{".js", ".mjs", ".cjs"}, filepath.Ext(file))
	}
	line, _, _ = strings.Cut(line, "\n")
	words := strings.Fields(line)
	if len(words) > 1 && path.Base(words[0]) == "env" {
		words = words[1:]
		if words[0] == "-S" {
			words = words[1:]
		}
	}
	if len(words) == 0 || path.Base(words[0]) != "node" && path.Base(words[0]) != "nodejs" {
		return nil, false
	}
	return words[1:], true
}
