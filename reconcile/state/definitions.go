package state

import (
	"bytes"
	"path/filepath"
	"slices"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/spec"
)

const definitionsFile = "servers.json"

// Definitions is the servers that the user approved. loadout starts a server
// from here alone, never from a manifest.
type Definitions struct {
	versioned
	// Dir is the manifest's folder.
	Dir     string                  `json:"dir"`
	Servers map[string]*spec.Server `json:"servers"`
	Scopes

	stored []byte
}

// Scopes says where things are on. Folders are real paths.
type Scopes struct {
	// Only holds the folders of each server that is not on everywhere.
	Only map[string][]string `json:"only,omitempty"`
	// Off may also name what another manifest declares.
	Off []Off `json:"off,omitempty"`
	// Apps holds the apps of each gateway server that is not for all of them.
	Apps map[string][]string `json:"apps,omitempty"`
	// Direct names the apps that start each user-level server without loadout.
	Direct map[string][]string `json:"direct,omitempty"`
}

// Off is something that is switched off in a folder and below it.
type Off struct {
	Target spec.Address `json:"target"`
	Dir    string       `json:"dir"`
	// Line is the place in the manifest that says so.
	Line string `json:"line"`
	// Switched names the apps whose own switch does it.
	Switched []string `json:"switched,omitempty"`
}

// On reports whether the scopes leave a server on in a folder.
func (s Scopes) On(server, dir string) bool {
	only, narrowed := s.Only[server]
	return (!narrowed || slices.ContainsFunc(only, func(root string) bool { return disk.Inside(root, dir) })) && !s.SwitchesOff(server, dir)
}

// SwitchesOff reports whether an off list covers a server in a folder.
func (s Scopes) SwitchesOff(server, dir string) bool {
	address := spec.KindServer.Address(server)
	return slices.ContainsFunc(s.Off, func(o Off) bool { return o.Target == address && disk.Inside(o.Dir, dir) })
}

// Keep makes everything about one address as it is in earlier.
func (d *Definitions) Keep(address spec.Address, earlier *Definitions) {
	d.Off = slices.DeleteFunc(d.Off, func(o Off) bool { return o.Target == address })
	for _, o := range earlier.Off {
		if o.Target == address {
			d.Off = append(d.Off, o)
		}
	}
	if name := address.Name(); address.Kind() == spec.KindServer {
		keep(d.Servers, earlier.Servers, name)
		keep(d.Only, earlier.Only, name)
		keep(d.Apps, earlier.Apps, name)
		keep(d.Direct, earlier.Direct, name)
	}
}

func keep[V any](now, earlier map[string]V, key string) {
	delete(now, key)
	if value, ok := earlier[key]; ok {
		now[key] = value
	}
}

// DefinitionsPath is the file that an apply replaces when a definition changes.
func (s Store) DefinitionsPath() string { return filepath.Join(s.Dir, definitionsFile) }

// Definitions reads the applied definitions, of which there may be none.
func (s Store) Definitions(files *disk.Tracker) (*Definitions, error) {
	definitions := &Definitions{}
	var err error
	definitions.stored, err = s.read(files, definitionsFile, definitions)
	if m, moved := s.movedFrom(definitions.Dir); moved && err == nil {
		definitions.Dir = m.to
		m.scopes(&definitions.Scopes)
	}
	return definitions, err
}

func (d *Definitions) encode() []byte {
	if len(d.Servers)+len(d.Off)+len(d.Only) == 0 {
		return nil
	}
	d.Format = Format
	return encode(d)
}

// Holds reports whether saving next would change nothing.
func (d *Definitions) Holds(next *Definitions) bool { return bytes.Equal(d.stored, next.encode()) }

// SaveDefinitions replaces the applied definitions.
func (s Store) SaveDefinitions(files *disk.Tracker, definitions *Definitions) error {
	return s.write(files, definitionsFile, definitions.encode())
}
