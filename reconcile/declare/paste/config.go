package paste

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/drivers/edit"
	"github.com/loadout/loadout/drivers/secret/detect"
	"github.com/loadout/loadout/spec"
)

var (
	jsonStart = spec.LazyPattern(`^([{\[]|"[^"\n]*"\s*:)`)
	tomlStart = spec.LazyPattern(`^(\[\[?[A-Za-z_]|[\w.-]+[ \t]+=\s)`)
	// ellipsis matches a line that stands for the rest of a file.
	ellipsis = spec.LazyPattern(`(?m)^[ \t]*(\.\.\.|…),?[ \t]*$`)
)

// detectJSON reads a config file, a part of one or a bare entry, which label names.
func detectJSON(text, label string) (Found, error) {
	text = ellipsis().ReplaceAllString(text, "")
	switch {
	case strings.HasPrefix(firstCode(text), `"`):
		text = "{" + text + "\n}"
	case strings.HasPrefix(firstCode(text), "["):
		text = `{"servers":` + text + "\n}"
	default:
		text = strings.TrimSuffix(text, ",")
	}
	return detectConfig(edit.JSON, text, label)
}

func detectConfig(format edit.Format, text, label string) (Found, error) {
	found := Found{Form: strings.ToUpper(string(format))}
	var root any
	document, err := edit.Parse(format, []byte(text))
	if err == nil {
		root, _, err = document.Get()
	}
	if err != nil {
		return Found{}, fmt.Errorf("the %s cannot be read at line %w; paste the whole snippet", found.Form, err)
	}
	entries := entriesOf(root, label)
	if len(entries) == 0 {
		return Found{}, fmt.Errorf("the %s holds no server; an entry has a command or a url", found.Form)
	}
	for _, entry := range entries {
		if err := found.addEntry(entry); err != nil {
			return Found{}, err
		}
	}
	return found, nil
}

// entry is a server in some app's dialect.
type entry struct {
	label  string
	fields any
}

func (f *Found) addEntry(e entry) error {
	parsed, err := app.ParseAny(e.fields)
	if err != nil {
		return masked(fmt.Errorf("%s %w; correct it and paste again", strings.TrimSpace("the entry "+e.label), err))
	}
	if parsed.Server, err = splitCommand(parsed.Server); err != nil {
		return err
	}
	parsed.Left = slices.DeleteFunc(parsed.Left, func(field string) bool { return field == "name" })
	server := newServer(e.label, parsed.Server)
	server.Disabled = parsed.Disabled
	f.Servers = append(f.Servers, server)
	if len(parsed.Left) > 0 {
		left := strings.Join(parsed.Left, ", ")
		parsed.Notes = append(parsed.Notes, "left out, since the manifest has no such setting: "+left)
	}
	for _, note := range parsed.Notes {
		text, _ := detect.MaskTokens([]byte(note))
		f.Notes = append(f.Notes, server.Name+": "+string(text)+".")
	}
	return nil
}

// splitCommand takes apart a command that holds its arguments too, which some apps allow.
func splitCommand(server spec.Server) (spec.Server, error) {
	first, _, spaced := strings.Cut(string(server.Command), " ")
	if !spaced || strings.ContainsAny(first, `/\`) {
		return server, nil
	}
	commands, err := new(splitter).commands(asConfigText(server.Command))
	if err != nil || len(commands) != 1 || len(commands[0]) == 0 {
		return server, cmp.Or(err, errCompound)
	}
	server.Command, server.Args = commands[0][0], append(commands[0][1:], server.Args...)
	return server, nil
}

// serverKeys are the keys under which snippets hold their servers.
var serverKeys = strings.Fields("mcpServers servers mcp_servers context_servers mcp mcp.servers amp.mcpServers")

// entriesOf finds the servers under any app's key, or else takes the value for
// one entry or for entries by name.
func entriesOf(value any, label string) (entries []entry) {
	if isEntry(value) {
		if name, ok := value.(map[string]any)["name"].(string); ok && label == "" {
			label = name
		}
		return []entry{{label, value}}
	}
	object, _ := value.(map[string]any)
	for _, key := range serverKeys {
		if list, ok := object[key].([]any); ok {
			for _, member := range list {
				entries = append(entries, entriesOf(member, "")...)
			}
		} else if inner, ok := object[key].(map[string]any); ok && isEntry(inner) {
			entries = append(entries, entry{key, inner})
		} else if ok && key == "mcp" && inner["servers"] != nil {
			entries = append(entries, entriesOf(inner, "")...)
		} else {
			// Under such a key everything is meant as a server, so a faulty one is reported.
			for _, name := range slices.Sorted(maps.Keys(inner)) {
				entries = append(entries, entry{name, inner[name]})
			}
		}
	}
	if entries != nil {
		return entries
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if isEntry(object[name]) {
			entries = append(entries, entry{name, object[name]})
		}
	}
	return entries
}

func isEntry(value any) bool {
	object, _ := value.(map[string]any)
	for _, key := range []string{"command", "url", "serverUrl", "httpUrl"} {
		switch field := object[key].(type) {
		case string, []any:
			return true
		case map[string]any:
			return field["path"] != nil
		}
	}
	transport, _ := object["transport"].(map[string]any)
	return transport != nil && isEntry(transport)
}
