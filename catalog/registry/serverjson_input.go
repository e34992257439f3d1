package registry

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/loadout/loadout/spec"
)

// input is an argument, a header, an environment variable, or a variable inside one of these.
type input struct {
	Type, Name, ValueHint, Format string
	Value, Default                scalar
	IsRequired, IsSecret          bool
	Variables                     map[string]input
}

// scalar is a string that a publisher may have written as a number or a boolean.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if !strings.ContainsAny(string(data[:1]), `"n[{`) {
		*s = scalar(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(s))
}

var placeholder = spec.LazyPattern(`\$?\{([A-Za-z_][\w.-]*)\}`)

// filler gives inputs their values: the publisher's, or else a reference to a variable.
type filler struct {
	// prefix leads the names of variables that the entry does not name.
	prefix string
	// optional names the inputs that were left out.
	optional []string
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(c rune) bool { return c == '_' || !spec.IsVariableName("_"+string(c)) })
}

// variable names the environment variable for an input.
func (f *filler) variable(name string) string {
	if spec.IsVariableName(name) && name == strings.ToUpper(name) && strings.Contains(name, "_") {
		return name
	}
	upper := func(text string) string { return strings.ToUpper(strings.Join(words(text), "_")) }
	prefix := upper(f.prefix) + "_"
	name = prefix + strings.TrimPrefix(upper(name), prefix)
	if !spec.IsVariableName(name) {
		return "MCP_" + name
	}
	return name
}

// value reports false for an optional input that has none. variable holds what the user must supply.
func (f *filler) value(in input, variable string) (spec.Value, bool) {
	text := string(cmp.Or(in.Value, in.Default))
	value, complete := spec.Ref(spec.Env, variable), in.IsRequired
	// What is published for a secret can only be an example.
	if text != "" && (!in.IsSecret || placeholder().MatchString(text)) {
		value, complete = f.expand(text, in)
	}
	if !complete {
		name, _, assigns := strings.Cut(text, "=")
		if !assigns {
			name = cmp.Or(in.Name, in.ValueHint, "an argument")
		}
		f.optional = append(f.optional, name)
	}
	return value, complete
}

// expand fills each {name} in the text of an input.
func (f *filler) expand(text string, in input) (value spec.Value, complete bool) {
	needed, missing, done := in.IsRequired, false, 0
	for _, at := range placeholder().FindAllStringSubmatchIndex(text, -1) {
		name := text[at[2]:at[3]]
		inner, declared := in.Variables[name]
		if !declared && !in.IsSecret && !in.IsRequired && text[at[0]] != '$' {
			continue
		}
		value, done = value+spec.Literal(text[done:at[0]]), at[1]
		if given := cmp.Or(inner.Value, inner.Default); given != "" && !inner.IsSecret {
			value += spec.Literal(string(given))
		} else {
			value, needed, missing = value+spec.Ref(spec.Env, f.variable(name)), needed || inner.IsRequired, true
		}
	}
	return value + spec.Literal(text[done:]), needed || !missing
}

// arguments gives the one or two words of each argument that is not left out.
func (f *filler) arguments(inputs []input) (all [][]spec.Value) {
	for i, in := range inputs {
		named := in.Name != "" && in.Type != "positional"
		if named && !strings.HasPrefix(in.Name, "-") {
			in.Name = "--" + in.Name
		}
		flag, given := spec.Literal(in.Name), cmp.Or(in.Value, in.Default)
		if named && in.Format == "boolean" && in.Variables == nil {
			if given == "true" || given == "" && in.IsRequired {
				all = append(all, []spec.Value{flag})
			} else {
				f.optional = append(f.optional, in.Name)
			}
			continue
		}
		switch value, ok := f.value(in, f.variable(cmp.Or(in.ValueHint, in.Name, "arg"+strconv.Itoa(i+1)))); {
		case ok && named:
			all = append(all, []spec.Value{flag, value})
		case ok:
			all = append(all, []spec.Value{value})
		}
	}
	return all
}
