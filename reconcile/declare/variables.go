package declare

import (
	"strconv"

	"github.com/loadout/loadout/catalog"
	"github.com/loadout/loadout/reconcile/declare/tidy"
	"github.com/loadout/loadout/reconcile/plan"
	"github.com/loadout/loadout/spec"
)

// variableNames sees to it that one variable never has to supply two values.
type variableNames struct {
	host spec.Host
	// holds tests a value against the one that a name stands for.
	holds map[string]func(value string) bool
	// used holds the names that something refers to, whatever their value.
	used map[string]bool
	// given holds the name chosen for each proposed name and value. tries counts the numbered forms of a name.
	given map[[2]string]string
	tries map[string]int
}

// newVariableNames starts with the names that a manifest's servers refer to.
func newVariableNames(host spec.Host, manifest *spec.Manifest) *variableNames {
	v := &variableNames{
		host, map[string]func(string) bool{}, map[string]bool{}, map[[2]string]string{}, map[string]int{},
	}
	for _, d := range manifest.Items {
		v.reserve(d.Server)
		if d.Address.Kind() == spec.KindServer && d.Source.Scheme() == spec.Catalog {
			if entry, err := catalog.Find(spec.KindServer, d.Source.Name()); err == nil {
				v.reserve(entry.Server)
			}
		}
	}
	return v
}

func (v *variableNames) reserve(server spec.Server) {
	for _, name := range append(server.Names(spec.Env), server.Names(spec.Secret)...) {
		v.used[name] = true
	}
}

// recall takes in the names that an earlier import gave.
func (v *variableNames) recall(imported plan.Import) {
	for _, need := range imported.Needs {
		if need.Check != "" {
			v.holds[need.Name] = func(value string) bool { return imported.Meets(need, value) }
		}
	}
}

func (v *variableNames) fits(name, value string) bool {
	if holds := v.holds[name]; holds != nil {
		return holds(value)
	}
	if set := v.host.Getenv(name); set != "" {
		return set == value
	}
	return !v.used[name]
}

// assign gives each token of a server a variable that no other value has, and
// notes it in moved. app is where the server was found, if anywhere.
func (v *variableNames) assign(name, app string, server spec.Server, moved []tidy.Moved) spec.Server {
	renamed := map[string]spec.Value{}
	for i, token := range moved {
		value := token.Value()
		if token.Placeholder && app == "" {
			// Two pasted servers with one stand-in may yet need two tokens.
			value = name + " " + value
		}
		wish := [2]string{token.Variable, value}
		if v.given[wish] == "" {
			v.given[wish] = v.choose(name, app, token, value)
		}
		moved[i].Variable, renamed[token.Variable] = v.given[wish], spec.Ref(spec.Env, v.given[wish])
	}
	return tidy.Rebind(server, renamed)
}

func (v *variableNames) choose(name, app string, token tidy.Moved, value string) string {
	own := tidy.Variable(name, token.Variable)
	names := []string{token.Variable, own}
	if app != "" {
		names = append(names, tidy.Variable(own, app))
	}
	for ; ; names = names[1:] {
		if len(names) == 0 {
			v.tries[own]++
			names = []string{own + "_" + strconv.Itoa(v.tries[own]+1)}
		}
		// The shell may already have the value that a pasted stand-in asks for.
		free := token.Placeholder && app == "" && !v.used[names[0]] && v.holds[names[0]] == nil
		if free || v.fits(names[0], value) {
			v.holds[names[0]] = func(other string) bool { return other == value }
			return names[0]
		}
	}
}
