package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"
)

const (
	// reopenDelay is the pause before a broken notification stream is reopened.
	reopenDelay = time.Second
	// ackWait bounds the wait for a server that never acknowledges a subscription.
	ackWait = time.Second
)

// listener is a subscriptions/listen request that the client keeps open.
type listener struct {
	filter json.RawMessage
	id     CallID // guarded by Client.mu
	ready  chan error
	once   sync.Once
}

func (l *listener) report(err error) { l.once.Do(func() { l.ready <- err }) }

// Subscribe asks for notifications/resources/updated about one resource, in
// the way of the server's era.
func (c *Client) Subscribe(ctx context.Context, uri string) error {
	if c.Era() == Modern {
		return c.listen(ctx, "resource "+uri, fmt.Appendf(nil, `{"resourceSubscriptions":[%s]}`, Quote(uri)))
	}
	_, err := c.Call(ctx, "resources/subscribe", fmt.Appendf(nil, `{"uri":%s}`, Quote(uri)))
	return err
}

// Unsubscribe undoes Subscribe.
func (c *Client) Unsubscribe(ctx context.Context, uri string) error {
	if c.Era() == Modern {
		c.Cancel(c.forget("resource "+uri), "")
		return nil
	}
	_, err := c.Call(ctx, "resources/unsubscribe", fmt.Appendf(nil, `{"uri":%s}`, Quote(uri)))
	return err
}

func (c *Client) forget(topic string) (id CallID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if l := c.listens[topic]; l != nil {
		id = l.id
	}
	delete(c.listens, topic)
	return id
}

// listenForChanges asks a modern server for what a legacy one sends unasked.
func (c *Client) listenForChanges(ctx context.Context) {
	var wanted []string
	for _, kind := range []string{"tools", "prompts", "resources"} {
		if string(Lookup(c.Capabilities(), kind, "listChanged")) == "true" {
			wanted = append(wanted, `"`+kind+`ListChanged":true`)
		}
	}
	if len(wanted) > 0 {
		// A server that refuses is still of use, with lists that never change.
		_ = c.listen(ctx, "lists", []byte("{"+strings.Join(wanted, ",")+"}"))
	}
}

// listen returns once the server has acknowledged, so that no later change is missed.
func (c *Client) listen(ctx context.Context, topic string, filter json.RawMessage) error {
	l := &listener{filter: filter, ready: make(chan error, 1)}
	c.mu.Lock()
	if c.listens[topic] != nil {
		c.mu.Unlock()
		return nil
	}
	c.listens[topic] = l
	c.mu.Unlock()

	c.open(topic, l)
	var err error
	select {
	case err = <-l.ready:
	case <-time.After(ackWait):
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err != nil {
		c.Cancel(c.forget(topic), "")
	}
	return err
}

func (c *Client) open(topic string, l *listener) {
	open := c.register(func(response Message, err error) {
		switch {
		case err == nil:
			l.report(response.Err())
		case c.Err() != nil:
			l.report(err)
		default:
			// Proxies cut quiet streams.
			time.AfterFunc(reopenDelay, func() { c.open(topic, l) })
		}
	})
	c.mu.Lock()
	wanted := c.listens[topic] == l
	l.id, open.listener = open.id, l
	c.mu.Unlock()
	if !wanted {
		c.take(open.id)
		return
	}
	params := fmt.Appendf(nil, `{"notifications":%s}`, l.filter)
	c.dispatch(open, Message{Method: "subscriptions/listen", Params: params}, true)
}

// screen removes the traces of the client's own subscriptions from a
// notification, and reports whether anything is left to pass on.
func (c *Client) screen(m *Message) bool {
	if c.Era() != Modern {
		return true
	}
	meta := Lookup(m.Params, "_meta")
	l := c.listener(parseCallID(Lookup(meta, MetaSubscriptionID)))
	if l == nil {
		return true
	}
	if m.Method == "notifications/subscriptions/acknowledged" {
		l.report(nil)
		return false
	}
	// Both are objects, since the id was found in them.
	meta, _ = SetMember(meta, MetaSubscriptionID, nil)
	if string(meta) == "{}" {
		meta = nil
	}
	m.Params, _ = SetMember(m.Params, "_meta", meta)
	m.During = 0
	return true
}

func (c *Client) listener(id CallID) *listener {
	c.mu.Lock()
	defer c.mu.Unlock()
	if open := c.calls[id]; open != nil {
		return open.listener
	}
	return nil
}
