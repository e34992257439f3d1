package gateway

import (
	"bytes"
	"encoding/json"
	"strconv"

	"github.com/loadout/loadout/drivers/mcp"
)

// codeNoResource is the legacy error for a missing resource.
const codeNoResource = -32002

// takesQuestions reports whether a modern request may be answered with input_required.
func takesQuestions(method string) bool {
	return method == "tools/call" || method == "prompts/get" || method == "resources/read"
}

// metaFor is the request's _meta as the server's era wants it. The caller holds Gateway.mu.
func (c *call) metaFor(conn *connection, token json.RawMessage) json.RawMessage {
	meta, s := c.meta, c.session
	if !bytes.Equal(token, mcp.Lookup(meta, "progressToken")) {
		meta = set(meta, "progressToken", token)
	}
	switch era := conn.client.Era(); {
	case c.modern && era == mcp.Legacy:
		modernOnly := []string{mcp.MetaProtocolVersion, mcp.MetaClientInfo, mcp.MetaClientCapabilities, mcp.MetaLogLevel}
		for _, name := range modernOnly {
			meta = set(meta, name, nil)
		}
		if string(meta) == "{}" {
			return nil
		}
	case !c.modern && era == mcp.Modern:
		if s.level != "" {
			meta = set(meta, mcp.MetaLogLevel, mcp.Quote(s.level))
		}
		if !c.g.merges() && !bytes.Equal(s.client.capabilities, conn.told.capabilities) {
			meta = set(meta, mcp.MetaClientCapabilities, s.client.capabilities)
		}
	case era == mcp.Modern && c.g.merges():
		meta = set(meta, mcp.MetaClientCapabilities, conn.told.capabilities)
	}
	return meta
}

// modernize adds what a modern app expects of every response.
func modernize(method string, m mcp.Message) mcp.Message {
	if m.Error != nil {
		if method == "resources/read" && string(mcp.Lookup(m.Error, "code")) == strconv.Itoa(codeNoResource) {
			m.Error = set(m.Error, "code", strconv.AppendInt(nil, mcp.CodeInvalidParams, 10))
		}
		return m
	}
	if mcp.Lookup(m.Result, "resultType") != nil {
		return m
	}
	m.Result = set(m.Result, "resultType", mcp.Quote("complete"))
	if listKey(method) != "" || method == "resources/read" || method == "server/discover" {
		m.Result = setIfAbsent(setIfAbsent(m.Result, "ttlMs", json.RawMessage("0")), "cacheScope", mcp.Quote("private"))
	}
	return m
}
