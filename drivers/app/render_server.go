package app

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/loadout/loadout/drivers/edit"
	"github.com/loadout/loadout/spec"
)

func serverSlot(file spec.ServerFile, name string) spec.Slot {
	return spec.Slot{Form: spec.Entry, Path: file.Path, Key: append(slices.Clip(file.Key), name)}
}

// reading is one app's view of a server file.
type reading struct {
	app string
	spec.ServerFile
}

func (r *Renderer) server(p ItemAtSite) {
	paths := func(usable bool) func(*spec.App) []string {
		return func(app *spec.App) (paths []string) {
			for _, file := range p.Site.Places(r.Host, app).Servers {
				if !usable || r.takes(p.Site, r.present(file), file.Private) {
					paths = append(paths, file.Path)
				}
			}
			return paths
		}
	}
	for _, c := range r.choose(p, "servers", paths(false), paths(true)) {
		readings := make([]reading, len(c.readers))
		for i, app := range c.readers {
			readings[i] = reading{app.Name, p.Site.Places(r.Host, app).Servers[slices.Index(paths(false)(app), c.path)]}
		}
		file := readings[0].ServerFile
		file.Path = r.present(file)
		output := Output{Slot: serverSlot(file, p.Address.Name()), Format: FormatOf(file.Path, file.Format)}
		output.Claims, output.Declarable = claims(file.Dialect), declarable(file.Dialect)
		r.entry(p, readings, &output)
		r.put(p, c, output)
	}
}

// TakesServers reports whether an app has a file at a site that a server may go to.
func (r *Renderer) TakesServers(site Site, app *spec.App) bool {
	return slices.ContainsFunc(site.Places(r.Host, app).Servers, func(file spec.ServerFile) bool {
		return r.takes(site, r.present(file), file.Private)
	})
}

// present is the name under which a file exists, or else its usual one.
func (r *Renderer) present(file spec.ServerFile) string {
	if len(file.Aliases) > 0 && !r.Disk.Exists(file.Path) {
		if i := slices.IndexFunc(file.Aliases, r.Disk.Exists); i >= 0 {
			return file.Aliases[i]
		}
	}
	return file.Path
}

// entry spells the server itself if every reader can take that, and else a loadout command in its place.
func (r *Renderer) entry(p ItemAtSite, readings []reading, output *Output) {
	name := p.Address.Name()
	var err error
	for _, reading := range readings {
		if slices.Contains(reading.Dialect.Reserved, name) {
			output.Failure = fmt.Sprintf("%s keeps the name %q for itself; rename the server", reading.app, name)
			return
		}
		if borrowed := reading.Borrowed; borrowed != nil {
			output.Failure = fmt.Sprintf("%s: %s has no servers, so no dialect to lend; name another app",
				spec.Line(borrowed.At), borrowed.App)
			return
		}
		if first := readings[0]; !slices.Equal(reading.Key, first.Key) {
			output.Failure = fmt.Sprintf("%s and %s share this file and differ on its key; give the app block the same key, "+
				"or a file of its own", first.app, reading.app)
			return
		}
		if caveat := reading.Dialect.VariableCaveat; caveat != "" && p.Server.Names(spec.Env) != nil {
			r.Notice(p.Address, "%s %s", reading.app, caveat)
		}
		if reason := p.Supervise[reading.app]; reason != "" {
			err = errors.New(reason)
		}
	}
	// An app that has no folder open fills its own placeholder with the home, or with nothing.
	if p.Site.Dir == "" && p.Server.Uses(spec.WorkspaceRoot) {
		err = errors.New("it needs a workspace, and an app may start it outside one")
	}
	if p.Server.Mode == spec.Direct || p.Server.Mode == "" {
		if err == nil {
			output.Value, err = r.agree(readings, func(spec.Dialect) spec.Server { return *p.Server })
			if err == nil {
				return
			}
		}
		output.Reason = "through loadout run, since " + err.Error()
	}
	output.Supervised = true
	output.Value, err = r.agree(readings, func(d spec.Dialect) spec.Server { return r.standIn(d, p, readings) })
	if err != nil {
		// The readers cannot agree on which variables to pass to loadout, so the entry passes none.
		bare := r.standIn(spec.Dialect{}, p, readings)
		output.Value, err = r.agree(readings[:1], func(spec.Dialect) spec.Server { return bare })
	}
	if err != nil {
		output.Failure = err.Error() + "; leave that app out of this server's apps"
	}
}

// agree spells a server so that every reader of a file takes it alike.
func (r *Renderer) agree(readings []reading, server func(spec.Dialect) spec.Server) (edit.Object, error) {
	var agreed edit.Object
	for _, reading := range readings {
		definition := server(reading.Dialect)
		var entry edit.Object
		var err error
		if r.User {
			definition, err = r.Disk.Anchor(definition)
		}
		if err == nil {
			entry, err = Spell(reading.Dialect, definition)
		}
		if err != nil {
			return nil, fmt.Errorf("%s %w", reading.app, err)
		}
		if agreed != nil && !reflect.DeepEqual(entry, agreed) {
			return nil, fmt.Errorf("%s and %s share this file and spell the server differently", readings[0].app, reading.app)
		}
		agreed = entry
	}
	return agreed, nil
}

func claims(d spec.Dialect) []string {
	fields := []string{d.Command, d.Args, d.URL, "httpUrl"}
	return slices.DeleteFunc(fields, func(field string) bool { return field == "" })
}

func declarable(d spec.Dialect) []string {
	return []string{d.Env, d.Cwd, d.Headers, d.ForwardedVariables, d.BearerVariable, d.HeaderVariables}
}
