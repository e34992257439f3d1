package mcptest

import (
	"encoding/json"

	"github.com/loadout/loadout/drivers/mcp"
)

// Text gives the first text of a tool's result, or "".
func Text(result json.RawMessage) string {
	content, _ := mcp.Elements(mcp.Lookup(result, "content"))
	if len(content) == 0 {
		return ""
	}
	text, _ := mcp.StringMember(content[0], "text")
	return text
}
