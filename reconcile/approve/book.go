// Package approve owns what a user has accepted of the gateway's tools: the
// definitions as first seen, and which may be called without asking. It starts
// no server and asks no question itself.
package approve

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/mcp"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

// Book is one manifest's record of tools. It is safe for concurrent use, also
// by several processes.
type Book struct {
	store state.Store

	mu    sync.Mutex
	tools *state.Tools
	// read tells whether the file is still the one that tools came from.
	read disk.Memory
}

// Open touches nothing until the Book is used.
func Open(store state.Store) *Book { return &Book{store: store} }

// Path is the file that is replaced when the Book changes.
func (b *Book) Path() string { return b.store.ToolsPath() }

// current gives the record, which callers do not modify.
func (b *Book) current() (*state.Tools, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.tools == nil || !b.read.Holds() {
		files := new(disk.Tracker)
		tools, err := b.store.Tools(files)
		if err != nil {
			return nil, err
		}
		b.tools, b.read = tools, files.Memory()
	}
	return b.tools, nil
}

func (b *Book) edit(change func(*state.Tools) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	return b.store.EditTools(ctx, change)
}

// pinOf covers what the user approves in a plan and what decides which program
// runs. When it moves, the tools may too.
func pinOf(server *spec.Server) spec.Digest {
	return spec.Server{Package: server.Package, Command: server.Command, Args: server.Args, Env: server.Env, Root: server.Root, URL: server.URL}.Digest()
}

// versionOf makes the order of keys and the spacing of a definition of no account.
func versionOf(definition json.RawMessage) (name string, version state.ToolVersion) {
	name, _ = mcp.StringMember(definition, "name")
	decoder := json.NewDecoder(bytes.NewReader(definition))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) == nil {
		definition, _ = json.Marshal(value) // What was decoded encodes.
	}
	version.Digest = spec.DigestOf(definition)
	version.Text, _ = spec.MaskTokens(definition)
	return name, version
}

// Review pins the tools that are new, and names those whose definition has
// changed although the server's pin has not. After an error all are withheld.
// mask hides the server's secrets in what is stored.
func (b *Book) Review(name string, server *spec.Server, tools []json.RawMessage, mask func(string) string) (withheld map[string]bool, err error) {
	offered, twice := map[string]state.ToolVersion{}, map[string]bool{}
	for _, definition := range tools {
		tool, version := versionOf(definition)
		if version.Text = []byte(mask(string(version.Text))); !json.Valid(version.Text) {
			version.Text = mcp.Quote(string(version.Text))
		}
		first, seen := offered[tool]
		if twice[tool] = twice[tool] || seen && first.Digest != version.Digest; !seen {
			offered[tool] = version
		}
	}
	known, err := b.current()
	if err == nil && !agrees(known.Servers[name], pinOf(server), offered) {
		err = b.edit(func(all *state.Tools) error {
			all.Servers[name], known = reviewed(all.Servers[name], pinOf(server), offered), all
			return nil
		})
	}
	withheld = map[string]bool{}
	for tool := range offered {
		if err != nil || twice[tool] || known.Servers[name].Tools[tool].Changed.Digest != "" {
			withheld[tool] = true
		}
	}
	return withheld, err
}

func agrees(known *state.ServerTools, pin spec.Digest, offered map[string]state.ToolVersion) bool {
	if known == nil || known.Pin != pin {
		return false
	}
	for name, version := range offered {
		tool := known.Tools[name]
		if tool == nil || tool.Changed.Digest != version.Digest && (tool.Changed.Digest != "" || tool.Accepted.Digest != version.Digest) {
			return false
		}
	}
	return true
}

// reviewed keeps tools that are not on offer, so that one cannot come back changed as if it were new.
func reviewed(known *state.ServerTools, pin spec.Digest, offered map[string]state.ToolVersion) *state.ServerTools {
	next := known
	if known == nil || known.Pin != pin {
		next = &state.ServerTools{Pin: pin, Tools: map[string]*state.Tool{}}
	}
	for name, version := range offered {
		switch tool := next.Tools[name]; {
		case tool == nil:
			// A new release keeps what was allowed of the very same definition.
			same := known != nil && known.Tools[name] != nil && known.Tools[name].Accepted.Digest == version.Digest
			next.Tools[name] = &state.Tool{Accepted: version, Allowed: same && known.Tools[name].Allowed}
		case tool.Accepted.Digest == version.Digest:
			tool.Changed = state.ToolVersion{}
		default:
			tool.Changed = version
		}
	}
	return next
}

// Allows reports whether the user chose to always allow this very definition.
func (b *Book) Allows(name string, server *spec.Server, definition json.RawMessage) bool {
	known, err := b.current()
	if err != nil {
		return false
	}
	tool, _ := accepted(known, name, server, definition)
	return tool != nil && tool.Allowed
}

// Allow remembers that a definition, which Review has accepted, is called without asking.
func (b *Book) Allow(name string, server *spec.Server, definition json.RawMessage) error {
	return b.edit(func(all *state.Tools) error {
		tool, toolName := accepted(all, name, server, definition)
		if tool == nil {
			return fmt.Errorf("the definition of %s has changed; see the difference with loadout trust %s", toolName, name)
		}
		tool.Allowed = true
		return nil
	})
}

func accepted(all *state.Tools, name string, server *spec.Server, definition json.RawMessage) (*state.Tool, string) {
	toolName, version := versionOf(definition)
	if known := all.Servers[name]; known != nil && known.Pin == pinOf(server) {
		if tool := known.Tools[toolName]; tool != nil && tool.Accepted.Digest == version.Digest {
			return tool, toolName
		}
	}
	return nil, toolName
}
