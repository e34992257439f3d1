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
		entry, err := sharedEntry(c, name, *item.Server)
		if err != nil {
			output.Failure = err.Error() + "; change the server, or leave that app out of its apps"
		}
		output.Value = entry
		r.put(item, c, output)
	}
}

// sharedEntry spells a server so that every reader of the file takes it alike.
func sharedEntry(c choice, name string, server spec.Server) (edit.Object, error) {
	var agreed edit.Object
	for _, app := range c.readers {
		dialect := serverFile(app, c.path).Dialect
		if slices.Contains(dialect.Reserved, name) {
			return nil, fmt.Errorf("%s keeps the name %q for itself", app.Name, name)
		}
		entry, err := Spell(dialect, server)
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
