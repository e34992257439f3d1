package app

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/loadout/loadout/drivers/edit"
	"github.com/loadout/loadout/spec"
)

// An element of a list has no key, so its slot names it by an identity. That of a
// string is the string. That of an object is some of its fields, as JSON, so that an
// element whose other fields are edited is still found.

// MemberName spells an identity as a Slot has it.
func MemberName(identity any) string {
	if text, ok := identity.(string); ok {
		return text
	}
	data, _ := json.Marshal(edit.Plain(identity)) // Plain values always encode.
	return string(data)
}

// Identity is the inverse of MemberName.
func Identity(slot spec.Slot) any {
	var fields map[string]any
	if strings.HasPrefix(slot.Member, "{") && json.Unmarshal([]byte(slot.Member), &fields) == nil {
		return fields
	}
	return slot.Member
}

// List finds the elements of one list by their identities.
type List struct {
	// byName holds the elements by their MemberName in lower case.
	byName  map[string][]any
	objects []map[string]any
}

// NewList indexes a list of plain values.
func NewList(elements []any) *List {
	l := &List{byName: map[string][]any{}}
	for _, element := range elements {
		name := strings.ToLower(MemberName(element))
		l.byName[name] = append(l.byName[name], element)
		if object, ok := element.(map[string]any); ok {
			l.objects = append(l.objects, object)
		}
	}
	return l
}

// Find gives the first element that has a slot's identity.
func (l *List) Find(slot spec.Slot) (element any, ok bool) {
	for _, element := range l.byName[strings.ToLower(slot.Member)] {
		// Editors ignore the case of an extension's name.
		if MemberName(element) == slot.Member || strings.HasSuffix(slot.Path, editorExtensions) {
			return element, true
		}
	}
	fields, isObject := Identity(slot).(map[string]any)
	i := slices.IndexFunc(l.objects, func(object map[string]any) bool {
		for name, value := range fields {
			if !reflect.DeepEqual(object[name], value) {
				return false
			}
		}
		return isObject
	})
	if i < 0 {
		return nil, false
	}
	return l.objects[i], true
}
