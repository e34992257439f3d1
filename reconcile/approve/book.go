// Package approve owns what a user has accepted of the gateway's tools: the
// definitions as first seen, and which may be called without asking. It starts
// no server and asks no question itself.
package approve

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/loadout/loadout/drivers/mcp"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

// Book is one manifest's record of tools. It is safe for concurrent use, also
// by several processes.
type Book struct {
	store state.Store

	tools state.Cached[*state.Tools]

	// Reviews that come during a write share the next one. Each write is of the
	// whole record, and hundreds of servers may start together.
	writing sync.Mutex
	mu      sync.Mutex
	waiting []*review
}

// Open touches nothing until the Book is used.
func Open(store state.Store) *Book { return &Book{store: store} }

// Path is the file that is replaced when the Book changes.
func (b *Book) Path() string { return b.store.ToolsPath() }

// current gives the record, which callers do not modify.
func (b *Book) current() (*state.Tools, error) { return b.tools.Get(b.store.Tools) }

func (b *Book) edit(change func(*state.Tools) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	return b.store.EditTools(ctx, change)
}

// pinOf is the digest of those parts of a definition that decide which program runs, which
// the user approves in a plan. When it changes, the server's tools may change unasked.
func pinOf(server *spec.Server) spec.Digest {
	return spec.Server{
		Package: server.Package, Command: server.Command, Args: server.Args,
		Env: server.Env, Root: server.Root, URL: server.URL,
	}.Digest()
}

// Tool names one definition of a tool, whatever the order of its keys and its spacing.
type Tool struct {
	name   string
	digest spec.Digest
}

// Identify gives the Tool that a definition is.
func Identify(definition json.RawMessage) Tool {
	name, version := versionOf(definition)
	return Tool{name, version.Digest}
}

func versionOf(definition json.RawMessage) (name string, version state.ToolVersion) {
	name, _ = mcp.StringMember(definition, "name")
	definition = mcp.Canonical(definition)
	return name, state.ToolVersion{Digest: spec.DigestOf(definition), Text: definition}
}

// Allows reports whether the user chose to always allow this very definition.
func (b *Book) Allows(name string, server *spec.Server, tool Tool) bool {
	all, err := b.current()
	if err != nil {
		return false
	}
	known := accepted(all, name, server, tool)
	return known != nil && known.Allowed
}

// Allow remembers that a definition, which Review has accepted, is called without asking.
func (b *Book) Allow(name string, server *spec.Server, tool Tool) error {
	return b.edit(func(all *state.Tools) error {
		known := accepted(all, name, server, tool)
		if known == nil {
			return fmt.Errorf("the definition of %s has changed; see the difference with loadout trust %s", tool.name, name)
		}
		known.Allowed = true
		return nil
	})
}

func accepted(all *state.Tools, name string, server *spec.Server, tool Tool) *state.Tool {
	if tools := all.Servers[name]; tools != nil && tools.Pin == pinOf(server) {
		if known := tools.Tools[tool.name]; known != nil && known.Accepted.Digest == tool.digest {
			return known
		}
	}
	return nil
}
