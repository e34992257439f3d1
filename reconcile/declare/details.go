package declare

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/loadout/loadout/reconcile/declare/tidy"
	"github.com/loadout/loadout/spec"
)

// Details is a server's way in as the text of a form: one argument, variable or
// header a line. References are written ${env("NAME")}, and $$ is a literal $.
type Details struct {
	Command, Args, Env string
	URL, Headers       string
}

// DetailsOf puts a server in a form.
func DetailsOf(s spec.Server) Details {
	pairs := func(values map[string]spec.Value, separator string) string {
		var lines []string
		for _, name := range slices.Sorted(maps.Keys(values)) {
			lines = append(lines, name+separator+string(values[name]))
		}
		return strings.Join(lines, "\n")
	}
	return Details{string(s.Command), spec.Join(s.Args, "\n"), pairs(s.Env, "="), string(s.URL), pairs(s.Headers, ": ")}
}

// Over reads a form back. A field that was left as it was stays exactly as it is.
func (d Details) Over(name string, s spec.Server) (_ spec.Server, err error) {
	was, before := DetailsOf(s), s
	changed := func(now, then string) bool {
		return strings.Join(formLines(now), "\n") != strings.Join(formLines(then), "\n")
	}
	if changed(d.Command, was.Command) {
		s.Command = typedValue(strings.TrimSpace(d.Command))
	}
	if changed(d.URL, was.URL) {
		s.URL = typedValue(strings.TrimSpace(d.URL))
	}
	if changed(d.Args, was.Args) {
		s.Args = nil
		for _, line := range formLines(d.Args) {
			s.Args = append(s.Args, typedValue(line))
		}
	}
	if changed(d.Env, was.Env) {
		s.Env, err = formPairs(d.Env, "=")
	}
	if changed(d.Headers, was.Headers) && err == nil {
		s.Headers, err = formPairs(d.Headers, ":")
	}
	_, had := tidy.Secrets(name, before)
	if _, has := tidy.Secrets(name, s); err == nil && len(has) > len(had) {
		err = fmt.Errorf(`that looks like a token, which must stay out of the manifest; write ${env(%q)} in its place`, has[len(has)-1].Variable)
	}
	return s, err
}

func formLines(text string) []string {
	return strings.FieldsFunc(text, func(c rune) bool { return c == '\n' || c == '\r' })
}

func formPairs(text, separator string) (map[string]spec.Value, error) {
	pairs := map[string]spec.Value{}
	for i, line := range formLines(text) {
		name, value, ok := strings.Cut(line, separator)
		if !ok {
			return nil, fmt.Errorf("line %d has no %s; write NAME%[2]sVALUE", i+1, separator)
		}
		pairs[strings.TrimSpace(name)] = typedValue(strings.TrimSpace(value))
	}
	return pairs, nil
}

// typedValue keeps the references that a manifest has, and takes all else as text.
func typedValue(text string) (value spec.Value) {
	for _, part := range spec.Value(text).Parts() {
		switch {
		case part.Reference == spec.Text:
			value += spec.Literal(part.Text)
		case part.Known():
			value += spec.Ref(part.Reference, part.Args...)
		default:
			value += spec.Literal(string(spec.Ref(part.Reference, part.Args...)))
		}
	}
	return value
}

// Revise edits a server's block so that what resolved to before resolves to after.
func (d *Draft) Revise(address spec.Address, before, after spec.Server) error {
	declaration := d.manifest.Find(address)
	if declaration == nil {
		return undeclared(address)
	}
	was, now := expressions(before), expressions(after)
	scheme := declaration.Source.Scheme()
	inherits := scheme == spec.Catalog || scheme == spec.Registered
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(now))))) {
		expression := now[name]
		switch {
		case was[name] == expression || inherits && (name == "source" || name == "version"):
			continue
		// What an entry gives has to be overridden, not just left out.
		case inherits && name == "env":
			expression = withNulls(before.Env, after.Env)
		case inherits && name == "headers":
			expression = withNulls(before.Headers, after.Headers)
		case inherits && expression == "" && (name == "args" || name == "deny_tools"):
			expression = "[]"
		case inherits && expression == "" && name == "allow_tools":
			expression = `["*"]`
		}
		if err := d.Set(address, name, expression); err != nil {
			return err
		}
	}
	return nil
}

func expressions(s spec.Server) map[string]string {
	all := map[string]string{}
	for _, attribute := range s.Body().Attributes {
		all[attribute.Name] = attribute.Expression
	}
	return all
}

func withNulls(before, after map[string]spec.Value) string {
	var pairs []string
	for name := range before {
		if _, kept := after[name]; !kept {
			pairs = append(pairs, spec.Quote(name)+" = null")
		}
	}
	for name, value := range after {
		pairs = append(pairs, spec.Quote(name)+" = "+value.HCL())
	}
	slices.Sort(pairs)
	return "{ " + strings.Join(pairs, ", ") + " }"
}

// WithProgram gives a server that starts the program at path, in place of the one that it names.
func WithProgram(s spec.Server, path string) spec.Server {
	if line := s.CommandLine(); line != nil {
		s.Package, s.Command, s.Args = spec.Package{}, spec.Literal(path), line[1:]
	}
	return s
}

// WithSecret gives a server that takes a variable's value from the secret of that name.
func WithSecret(s spec.Server, variable string) spec.Server {
	return tidy.Rebind(s, map[string]spec.Value{variable: spec.Ref(spec.Secret, variable)})
}

// WithTool gives a server whose allow or deny list has a tool, or no longer has it.
func WithTool(s spec.Server, tool string, deny, listed bool) spec.Server {
	list := &s.AllowTools
	if deny {
		list = &s.DenyTools
	}
	*list = slices.DeleteFunc(slices.Clone(*list), func(name string) bool { return name == tool || name == "*" && !deny })
	if listed {
		*list = append(*list, tool)
	}
	if len(*list) == 0 {
		*list = nil
	}
	return s
}

// Confine switches an item on in one workspace alone, or for "" wherever the manifest reaches.
func (d *Draft) Confine(address spec.Address, workspace string) error {
	if workspace == "" {
		return d.Set(address, "workspaces", "")
	}
	name, err := d.Workspace(workspace)
	if err != nil {
		return err
	}
	return d.Set(address, "workspaces", "["+spec.Quote(name)+"]")
}
