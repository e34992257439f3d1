package app

import "github.com/loadout/loadout/spec"

var hikariDialect = spec.Dialect{
	TypeField:  "transport",
	Transports: map[spec.Transport]string{spec.Stdio: "stdio", spec.HTTP: "http"},
	Command:    "command", Args: "args", URL: "url",
	NoTokens: true,
}

var hikari = spec.App{
	Name: "hikari", Title: "Hikari",
	Signs: []string{".agent/mcp.json"},
	Project: spec.Places{
		Servers: []spec.ServerFile{{Path: ".agent/mcp.json", Dialect: hikariDialect}},
		Skills:  []string{".agent/skills"},
	},
}
