// Package conformance runs the official MCP conformance suite against loadout,
// behind the build tag conformance. See `just conformance`.
package conformance
