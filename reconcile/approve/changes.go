package approve

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/loadout/loadout/drivers/secret/detect"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

// Change is a tool that is withheld until the user accepts its new definition.
type Change struct {
	Server string `json:"server"`
	Tool   string `json:"tool"`
	// Diff is a unified diff of the two definitions.
	Diff string `json:"diff"`

	digest spec.Digest
}

// Changes lists the withheld tools of the given servers.
func (b *Book) Changes(servers map[string]*spec.Server) ([]Change, error) {
	all, err := b.current()
	if err != nil {
		return nil, err
	}
	changes := []Change{}
	for name, known := range all.Servers {
		server := servers[name]
		if server == nil || known.Pin != pinOf(server) {
			continue
		}
		for toolName, tool := range known.Tools {
			if tool.Changed.Digest == "" || !server.Permits(toolName) {
				continue
			}
			// Masking values by their names could hide an instruction from the user who has to judge it.
			diff := plan.UnmaskedDiff("", indented(tool.Accepted.Text), indented(tool.Changed.Text))
			masked, _ := detect.MaskTokens([]byte(diff))
			changes = append(changes, Change{name, toolName, string(masked), tool.Changed.Digest})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.Server, b.Server), cmp.Compare(a.Tool, b.Tool))
	})
	return changes, nil
}

// indented also breaks long descriptions at their own line ends, so that a diff shows the line that changed.
func indented(text json.RawMessage) string {
	var out bytes.Buffer
	_ = json.Indent(&out, text, "", "  ") // Only valid JSON is stored.
	return string(bytes.ReplaceAll(out.Bytes(), []byte(`\n`), []byte("\\n\n    ")))
}

// Accept takes the definitions that were shown, and no later one. Each tool asks again before it is called.
func (b *Book) Accept(changes []Change) error {
	return b.edit(func(all *state.Tools) error {
		for _, change := range changes {
			known := all.Servers[change.Server]
			if known == nil || known.Tools[change.Tool] == nil || known.Tools[change.Tool].Changed.Digest != change.digest {
				return fmt.Errorf("%s of server.%s has changed again; run loadout trust once more", change.Tool, change.Server)
			}
			known.Tools[change.Tool] = &state.Tool{Accepted: known.Tools[change.Tool].Changed}
		}
		return nil
	})
}

// Grant sets whether the tools that match patterns are called without asking,
// and names them. It knows the tools that the gateway has listed.
func (b *Book) Grant(name string, patterns []string, allowed bool) (names []string, err error) {
	err = b.edit(func(all *state.Tools) error {
		var known []string
		for toolName, tool := range cmp.Or(all.Servers[name], &state.ServerTools{}).Tools {
			known = append(known, toolName)
			if spec.MatchesAny(patterns, toolName) {
				tool.Allowed, names = allowed, append(names, toolName)
			}
		}
		slices.Sort(known)
		if names == nil {
			return fmt.Errorf("the gateway has not seen a tool %q of server.%s.%s Use it from an app first, "+
				"or set always_allow in the manifest", patterns[0], name, spec.Suggest(patterns[0], known))
		}
		return nil
	})
	slices.Sort(names)
	return names, err
}
