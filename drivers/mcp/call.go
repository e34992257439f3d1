package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// maxPages ends a list whose server invents new cursors for ever.
const maxPages = 10000

// outcome is a result, or why there is none.
type outcome struct {
	result json.RawMessage
	err    error
}

// begin starts a request whose outcome comes on a channel.
func (c *Client) begin(method string, params json.RawMessage, modern bool) (CallID, <-chan outcome) {
	done := make(chan outcome, 1)
	id := c.send(Message{Method: method, Params: params}, modern, func(response Message, err error) {
		if err == nil {
			err = response.Err()
		}
		done <- outcome{response.Result, err}
	})
	return id, done
}

// Call sends a request and waits for its result. A JSON-RPC error is an *Error.
// When ctx ends, the call is cancelled.
func (c *Client) Call(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if !absent(params) && walk(params, '{', nil) != nil {
		return nil, fmt.Errorf("the parameters of %s are not a JSON object: %w", method, ErrMalformed)
	}
	id, done := c.begin(method, params, c.Era() == Modern)
	select {
	case o := <-done:
		return o.result, o.err
	case <-ctx.Done():
		c.Cancel(id, "")
		return nil, context.Cause(ctx)
	}
}

// List gives the items under key from every page of a list, as in
// List(ctx, "tools/list", "tools").
func (c *Client) List(ctx context.Context, method, key string) ([]json.RawMessage, error) {
	var items []json.RawMessage
	var first json.RawMessage
	params := json.RawMessage(`{}`)
	seen := map[string]bool{}
	for size := 0; ; {
		result, err := c.Call(ctx, method, params)
		if err != nil {
			return nil, err
		}
		size += len(result)
		if size > MaxMessage {
			return nil, fmt.Errorf("the pages of %s together: %w", method, ErrTooLarge)
		}
		page, err := Elements(Lookup(result, key))
		if err != nil {
			return nil, fmt.Errorf("the server's answer to %s holds no list: %w", method, err)
		}
		cursor, more := StringMember(result, "nextCursor")
		// An empty cursor is a cursor, but a server that writes it for "no more"
		// answers it with the first page again.
		if seen[""] && bytes.Equal(Lookup(result, key), first) {
			return items, nil
		}
		if len(seen) == 0 {
			first = Lookup(result, key)
		}
		items = append(items, page...)
		if len(items) > maxMembers {
			return nil, fmt.Errorf("the pages of %s together: %w", method, errTooMany)
		} else if !more {
			return items, nil
		}
		if seen[cursor] || len(seen) == maxPages {
			return nil, fmt.Errorf("the server's pages of %s never end; report it to the server's author", method)
		}
		seen[cursor] = true
		params = fmt.Appendf(nil, `{"cursor":%s}`, Quote(cursor))
	}
}

// Ping checks that the server answers, in the way of its era. Any answer will
// do, a JSON-RPC error included.
func (c *Client) Ping(ctx context.Context) error {
	method := "ping"
	if c.Era() == Modern {
		method = "server/discover"
	}
	_, err := c.Call(ctx, method, nil)
	if _, answered := errors.AsType[*Error](err); answered {
		return nil
	}
	return err
}
