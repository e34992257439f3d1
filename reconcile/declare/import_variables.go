package declare

import (
	"strconv"

	"github.com/loadout/loadout/reconcile/declare/tidy"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

// variableNames sees to it that one variable never has to supply two values.
type variableNames struct {
	host spec.Host
	// holds tests a value against the one that a name stands for.
	holds map[string]func(value string) bool
	// used holds the names that something refers to, whatever their value.
	used map[string]bool
	// given remembers the name for each wished name and value, and tries the numbers spent on a stem.
	given map[[2]string]string
	tries map[string]int
}

func newVariableNames(host spec.Host) *variableNames {
	return &variableNames{host, map[string]func(string) bool{}, map[string]bool{}, map[[2]string]string{}, map[string]int{}}
}

func (v *variableNames) reserve(server spec.Server) {
	for part := range server.References() {
		if part.Reference == spec.Env || part.Reference == spec.Secret {
			v.used[part.Args[0]] = true
		}
	}
}

// recall takes in the names that an earlier import gave.
func (v *variableNames) recall(imported state.Import) {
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

// assign gives each of an entry's tokens a variable that no other value has.
func (v *variableNames) assign(e *appEntry) {
	renamed := map[string]spec.Value{}
	for i, moved := range e.moved {
		wish := [2]string{moved.Variable, moved.Value()}
		if v.given[wish] == "" {
			v.given[wish] = v.choose(e, moved)
		}
		e.moved[i].Variable, renamed[moved.Variable] = v.given[wish], spec.Ref(spec.Env, v.given[wish])
	}
	e.Server = tidy.Rebind(e.Server, renamed)
}

func (v *variableNames) choose(e *appEntry, moved tidy.Moved) string {
	own := tidy.Variable(e.name, moved.Variable)
	for names := []string{moved.Variable, own, tidy.Variable(own, e.app)}; ; names = names[1:] {
		if len(names) == 0 {
			v.tries[own]++
			names = []string{own + "_" + strconv.Itoa(v.tries[own]+1)}
		}
		if v.fits(names[0], moved.Value()) {
			v.holds[names[0]] = func(value string) bool { return value == moved.Value() }
			return names[0]
		}
	}
}
