package app

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/loadout/loadout/drivers/edit"
	"github.com/loadout/loadout/spec"
)

func serverSlot(file spec.ServerFile, name string) spec.Slot {
	return spec.Slot{Form: spec.Entry, Path: file.Path, Key: append(slices.Clip(file.Key), name)}
}

func serverPaths(app *spec.App) []string {
	paths := make([]string, len(app.Project.Servers))
	for i, file := range app.Project.Servers {
		paths[i] = file.Path
	}
	return paths
}

func serverFile(app *spec.App, path string) spec.ServerFile {
	return app.Project.Servers[slices.Index(serverPaths(app), path)]
}

func (r *Renderer) server(item *spec.Item) {
	name := item.Address.Name()
	for _, c := range r.choose(item, "servers", serverPaths, serverPaths) {
		file := serverFile(c.readers[0], c.path)
		if len(file.Aliases) > 0 && !r.Exists(file.Path) {
			if i := slices.IndexFunc(file.Aliases, r.Exists); i >= 0 {
				file.Path = file.Aliases[i]
			}
		}
		output := Output{Slot: serverSlot(file, name), Claims: claims(file.Dialect)}
		var err error
		if item.Server.Mode != spec.Supervised {
			output.Value, err = sharedEntry(c, func(spec.Dialect) spec.Server { return *item.Server })
		}
		if err != nil {
			output.Reason = "through loadout run, since " + err.Error()
		}
		if output.Relayed = err != nil || item.Server.Mode == spec.Supervised; output.Relayed {
			output.Value, err = sharedEntry(c, func(d spec.Dialect) spec.Server { return relayed(d, name, *item.Server) })
		}
		if err != nil {
			// The readers differ on what to pass the relay, and it starts without.
			output.Value, err = Spell(file.Dialect, relayed(spec.Dialect{}, name, *item.Server))
		}
		if err != nil {
			output.Failure = c.readers[0].Name + " " + err.Error() + "; leave that app out of this server's apps"
		}
		for _, app := range c.readers {
			if slices.Contains(serverFile(app, c.path).Dialect.Reserved, name) {
				output.Failure = fmt.Sprintf("%s keeps the name %q for itself; rename the server", app.Name, name)
			}
		}
		r.put(item, c, output)
	}
}

// sharedEntry spells a server so that every reader of the file takes it alike.
func sharedEntry(c choice, server func(spec.Dialect) spec.Server) (edit.Object, error) {
	var agreed edit.Object
	for _, app := range c.readers {
		dialect := serverFile(app, c.path).Dialect
		entry, err := Spell(dialect, server(dialect))
		if err != nil {
			return nil, fmt.Errorf("%s %w", app.Name, err)
		}
		if agreed != nil && !reflect.DeepEqual(entry, agreed) {
			return nil, fmt.Errorf("%s and %s share this file and spell the server differently", c.readers[0].Name, app.Name)
		}
		agreed = entry
	}
	return agreed, nil
}

func claims(d spec.Dialect) []string {
	fields := []string{d.Command, d.Args, d.URL, "httpUrl"}
	return slices.DeleteFunc(fields, func(field string) bool { return field == "" })
}
