package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/loadout/loadout/drivers/mcp"
)

type object = map[string]any

func encode(value any) json.RawMessage {
	data, _ := json.Marshal(value) // Only maps of decoded JSON come here.
	return data
}

// session uses everything that a server offers, as an app would.
func session(ctx context.Context, target mcp.Target, scenario string, g given) error {
	c, err := mcp.Connect(ctx, target, mcp.Options{
		Capabilities: encode(object{"elicitation": object{}, "roots": object{}, "sampling": object{}}),
		OnRequest: func(c *mcp.Client, request mcp.Message) {
			c.Respond(mcp.Message{ID: request.ID, Result: fillIn(request.Params)})
		},
	})
	if err != nil {
		return err
	}
	defer c.Close()
	tools, err := c.List(ctx, "tools/list", "tools")
	if err != nil {
		return err
	}
	calls := g.ToolCalls
	if calls == nil {
		calls = plan(scenario, tools)
	}
	var failures []error
	for _, params := range calls {
		failures = append(failures, callTool(ctx, c, params))
	}
	for _, kind := range []struct{ name, use, key string }{{"resources", "read", "uri"}, {"prompts", "get", "name"}} {
		if mcp.Lookup(c.Capabilities(), kind.name) == nil {
			continue
		}
		items, err := c.List(ctx, kind.name+"/list", kind.name)
		failures = append(failures, err)
		for _, item := range items {
			_, err := c.Call(ctx, kind.name+"/"+kind.use, encode(object{kind.key: mcp.Lookup(item, kind.key)}))
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

// plan gives the calls that a scenario expects: by default, each listed tool once.
func plan(scenario string, tools []json.RawMessage) (calls []json.RawMessage) {
	for _, tool := range tools {
		name, _ := mcp.StringMember(tool, "name")
		arguments := object{}
		switch scenario {
		case "json-schema-ref-no-deref":
			continue
		case "tools_call":
			arguments = object{"a": 1, "b": 2}
		case "http-invalid-tool-headers":
			arguments = object{"region": "north"}
		case "json-schema-2020-12-preservation":
			if name == "json_schema_echo" {
				continue
			}
			name, arguments = "json_schema_echo", object{"schema": mcp.Lookup(tool, "inputSchema")}
		}
		calls = append(calls, encode(object{"name": name, "arguments": arguments}))
	}
	return calls
}

// callTool answers a modern server's questions until the call is done.
func callTool(ctx context.Context, c *mcp.Client, params json.RawMessage) error {
	next := params
	for range 10 {
		result, err := c.Call(ctx, "tools/call", next)
		if kind, _ := mcp.StringMember(result, "resultType"); err != nil || kind != "input_required" {
			return err
		}
		answers := object{}
		// There may be none.
		_ = mcp.EachMember(mcp.Lookup(result, "inputRequests"), func(name string, request json.RawMessage) {
			answers[name] = fillIn(mcp.Lookup(request, "params"))
		})
		if next, err = mcp.SetMember(params, "inputResponses", encode(answers)); err != nil {
			return err
		}
		if next, err = mcp.SetMember(next, "requestState", mcp.Lookup(result, "requestState")); err != nil {
			return err
		}
	}
	return fmt.Errorf("%s asks without end", params)
}

// fillIn accepts a form with its defaults, and ticks the boxes that have none.
func fillIn(params json.RawMessage) json.RawMessage {
	content := object{}
	// There may be none.
	_ = mcp.EachMember(mcp.Lookup(params, "requestedSchema", "properties"), func(name string, field json.RawMessage) {
		if value := mcp.Lookup(field, "default"); value != nil {
			content[name] = value
		} else if kind, _ := mcp.StringMember(field, "type"); kind == "boolean" {
			content[name] = true
		}
	})
	return encode(object{"action": "accept", "content": content})
}
