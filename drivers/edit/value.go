package edit

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// Field is one key of an Object.
type Field struct {
	Key   string
	Value any
}

// Object is an object whose keys are written in the order given.
type Object []Field

// Plain returns v in the form that Get returns: objects as map[string]any,
// lists as []any and numbers as json.Number.
func Plain(v any) any {
	if fields, ok := asObject(v); ok {
		out := make(map[string]any, len(fields))
		for _, f := range fields {
			out[f.Key] = Plain(f.Value)
		}
		return out
	}
	if items, ok := asList(v); ok {
		out := make([]any, len(items))
		for i, item := range items {
			out[i] = Plain(item)
		}
		return out
	}
	switch v := v.(type) {
	case int, int8, int16, int32, int64, uint, uint8, uint16, uint32, uint64:
		return json.Number(fmt.Sprint(v))
	case float32, float64:
		if text, err := json.Marshal(v); err == nil {
			return json.Number(text)
		}
	}
	return v
}

func asObject(v any) (Object, bool) {
	switch v := v.(type) {
	case Object:
		return v, true
	case map[string]any:
		return sortedFields(v), true
	case map[string]string:
		return sortedFields(v), true
	}
	return nil, false
}

func sortedFields[V any](m map[string]V) Object {
	out := make(Object, 0, len(m))
	for _, key := range slices.Sorted(maps.Keys(m)) {
		out = append(out, Field{key, m[key]})
	}
	return out
}

func asList(v any) ([]any, bool) {
	switch v := v.(type) {
	case []any:
		return v, true
	case []string:
		out := make([]any, len(v))
		for i, s := range v {
			out[i] = s
		}
		return out, true
	}
	return nil, false
}

// identity is equal for two values exactly if they mean the same.
func identity(v any) string { return string(appendIdentity(nil, Plain(v))) }

func appendIdentity(out []byte, plain any) []byte {
	switch v := plain.(type) {
	case map[string]any:
		out = append(out, '{')
		for _, f := range sortedFields(v) {
			out = appendIdentity(appendIdentity(out, f.Key), f.Value)
		}
		return append(out, '}')
	case []any:
		out = append(out, '[')
		for _, item := range v {
			out = appendIdentity(out, item)
		}
		return append(out, ']')
	case string:
		out = strconv.AppendInt(append(out, '"'), int64(len(v)), 10)
		return append(append(out, ':'), v...)
	}
	return fmt.Appendf(out, "(%v)", plain)
}
