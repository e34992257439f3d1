package gateway

import (
	"encoding/json"

	"github.com/loadout/loadout/drivers/mcp"
)

// set gives an object with one member changed, or deleted for a nil value.
// What is no object stays as it is, for its receiver to refuse.
func set(object json.RawMessage, name string, value json.RawMessage) json.RawMessage {
	if changed, err := mcp.SetMember(object, name, value); err == nil {
		return changed
	}
	return object
}

// setIfAbsent adds a member that is absent.
func setIfAbsent(object json.RawMessage, name string, value json.RawMessage) json.RawMessage {
	if mcp.Lookup(object, name) != nil {
		return object
	}
	return set(object, name, value)
}

func text(object json.RawMessage, name string) string {
	value, _ := mcp.StringMember(object, name)
	return value
}

// key makes an id or token comparable, however a peer escapes it.
func key(id json.RawMessage) string {
	if len(id) > 0 && id[0] == '"' {
		return `"` + string(mcp.Unquote(id))
	}
	return string(id)
}

// object builds a JSON object from raw members.
type object map[string]json.RawMessage

func (o object) raw() (built json.RawMessage) {
	built, _ = json.Marshal(o) // Its members are valid JSON.
	return built
}
