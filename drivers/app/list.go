package app

import (
	"encoding/json"
	"reflect"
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

// List finds the elements of one list that are exactly their identities.
type List map[string][]any

// NewList indexes a list of plain values, by their MemberName in lower case.
func NewList(elements []any) List {
	list := List{}
	for _, element := range elements {
		name := strings.ToLower(MemberName(element))
		list[name] = append(list[name], element)
	}
	return list
}

// Find gives the first element that a slot names.
func (l List) Find(slot spec.Slot) (element any, ok bool) {
	for _, element := range l[strings.ToLower(slot.Member)] {
		// Editors ignore the case of an extension's name.
		if MemberName(element) == slot.Member || strings.HasSuffix(slot.Path, editorExtensions) {
			return element, true
		}
	}
	return nil, false
}

// FindEdited gives the first object in a plain list that has a slot's identity, whatever other fields it has.
func FindEdited(list any, slot spec.Slot) (element any, ok bool) {
	elements, _ := list.([]any)
	identity, isObject := Identity(slot).(map[string]any)
	for _, element := range elements {
		object, _ := element.(map[string]any)
		matches := isObject
		for name, value := range identity {
			matches = matches && reflect.DeepEqual(object[name], value)
		}
		if matches {
			return element, true
		}
	}
	return nil, false
}
