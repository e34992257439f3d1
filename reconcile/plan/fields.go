package plan

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/loadout/loadout/drivers/secret/detect"
	"github.com/loadout/loadout/spec"
)

// fields is an entry's leaves, by key path joined with separator.
type fields map[string]any

const separator = "\x00"

func digest(value any) spec.Digest {
	if text, ok := value.(string); ok {
		return spec.DigestOf([]byte(text))
	}
	data, _ := json.Marshal(value) // Plain values always encode.
	return spec.DigestOf(data)
}

func flatten(value any) fields {
	flat := fields{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		object, ok := value.(map[string]any)
		if !ok {
			flat[strings.TrimPrefix(path, separator)] = value
		}
		for key, inner := range object {
			walk(path+separator+key, inner)
		}
	}
	if value != nil {
		walk("", value)
	}
	return flat
}

// sameFields is the quick test that spares most entries a field-level diff.
func sameFields(a, b fields) bool { return reflect.DeepEqual(a, b) }

// compareFields lists the leaves that differ, sorted, without their values.
func compareFields(before, after fields) []FieldChange {
	var r fieldReporter
	cmp.Equal(before, after, cmp.Reporter(&r))
	return slices.CompactFunc(r.changes, func(a, b FieldChange) bool { return a.Name == b.Name })
}

// fieldReporter charges each difference to the leaf that it lies in.
type fieldReporter struct {
	path    cmp.Path
	changes []FieldChange
}

func (r *fieldReporter) PushStep(step cmp.PathStep) { r.path = append(r.path, step) }

func (r *fieldReporter) PopStep() { r.path = r.path[:len(r.path)-1] }

func (r *fieldReporter) Report(result cmp.Result) {
	leaf, ok := r.path.Index(1).(cmp.MapIndex)
	if result.Equal() || !ok {
		return
	}
	change := FieldChange{Name: leaf.Key().String(), Action: Update}
	if before, after := leaf.Values(); !before.IsValid() {
		change.Action = Create
	} else if !after.IsValid() {
		change.Action = Remove
	}
	r.changes = append(r.changes, change)
}

// hidden readies changes for a plan without any value.
func hidden(changes []FieldChange) []FieldChange { return shown(changes, nil, nil) }

// shown readies changes for a plan, with the values that the two sides have, less their secrets.
func shown(changes []FieldChange, before, after fields) []FieldChange {
	changes = slices.Clone(changes)
	for i, c := range changes {
		name := strings.ReplaceAll(c.Name, separator, ".")
		changes[i] = FieldChange{name, c.Action, show(before.masked(c.Name)), show(after.masked(c.Name))}
	}
	return changes
}

// masked gives a field without its secrets.
func (f fields) masked(path string) any {
	switch value := f[path].(type) {
	case string:
		name := ""
		if i := strings.LastIndex(path, separator); i >= 0 {
			name = path[i+1:]
		}
		return detect.MaskValue(name, value)
	case []any:
		// What a flag means depends on the program, which most apps keep in a field of its own.
		program, _ := f["command"].(string)
		words := []string{program}
		for _, item := range value {
			word, _ := item.(string)
			words = append(words, word)
		}
		masked := slices.Clone(value)
		for i, word := range detect.MaskArguments(words)[1:] {
			if word != "" {
				masked[i] = word
			}
		}
		return masked
	}
	return f[path]
}

// expression is a field that is already source text, made from a masked server.
type expression string

func show(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case expression:
		return string(v)
	case []any:
		items := make([]string, len(v))
		for i, item := range v {
			items[i] = show(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	case string:
		return strconv.Quote(v)
	}
	data, _ := json.Marshal(value) // Plain values always encode.
	return string(data)
}
