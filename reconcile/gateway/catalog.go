package gateway

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/loadout/loadout/drivers/app"
	"github.com/loadout/loadout/drivers/mcp"
	"github.com/loadout/loadout/reconcile/launch"
)

// listWait is how long a list waits for a server that has never given one.
const listWait = 3 * time.Second

// catalog is what one definition of a server offers, as last heard or as cached.
type catalog struct {
	u       *upstream
	shelves [kindCount]shelf

	// storing makes one step of changing a list, reviewing it and saving it.
	storing sync.Mutex
	cache   cache

	// The rest is guarded by Gateway.mu.
	instructions string
	// patience is when lists stop waiting for the server's first start.
	patience time.Time
}

type shelf struct {
	list atomic.Pointer[list] // nil while unknown
	// missed says that an app was answered without this list.
	missed atomic.Bool
	// noticeOwed says that a bare server told of a change, which apps hear even if the list is the same.
	noticeOwed atomic.Bool

	// The rest is guarded by Gateway.mu.
	fetched chan struct{} // closed when the last fetch asked for ends; nil after that
	queued  *connection   // has a fetch that has yet to begin
	failure error
}

func (u *upstream) list(k kind) *list {
	if p := u.policy.Load(); p != nil {
		return p.catalog.shelves[k].list.Load()
	}
	return nil
}

// tools lists what apps may see and call.
func (u *upstream) tools() (tools []entry) {
	p := u.policy.Load()
	if p == nil {
		return nil
	}
	l := p.catalog.shelves[toolKind].list.Load()
	for _, e := range l.all() {
		if p.Permits(e.own) && !l.withheld[e.own] {
			tools = append(tools, e)
		}
	}
	return tools
}

// connected fetches every list of a connection that nobody uses yet.
func (cat *catalog) connected(conn *connection) {
	instructions := conn.launch.Mask(conn.client.Instructions())
	cat.u.g.mu.Lock()
	cat.instructions = instructions
	cat.u.g.mu.Unlock()
	for k := range kindCount {
		if k == toolKind || cat.u.g.merges() {
			cat.relist(conn, k)
		}
	}
}

// noticed follows the server's list changes, and reports whether m was one. Those
// of the handshake, before listed, are covered by the first fetch.
func (cat *catalog) noticed(conn *connection, m mcp.Message, listed bool) (handled bool) {
	for k := range kindCount {
		if m.Method == k.changed().Method && (k == toolKind || cat.u.g.merges()) {
			if handled = true; listed {
				cat.shelves[k].noticeOwed.Store(!cat.u.g.merges())
				cat.relist(conn, k)
			}
		}
	}
	return handled
}

// relist fetches a list again. Many askings during one fetch cause one more.
func (cat *catalog) relist(conn *connection, k kind) {
	g, sh := cat.u.g, &cat.shelves[k]
	g.mu.Lock()
	defer g.mu.Unlock()
	if sh.queued == conn {
		return
	}
	before, done := sh.fetched, make(chan struct{})
	sh.fetched, sh.queued = done, conn
	go func() {
		defer close(done)
		if before != nil {
			<-before
		}
		g.mu.Lock()
		if sh.queued == conn {
			sh.queued = nil
		}
		g.mu.Unlock()
		items, err := cat.fetch(conn, k)
		changed := cat.store(conn, k, items, err)
		g.mu.Lock()
		if sh.failure = err; sh.fetched == done {
			sh.fetched = nil
		}
		g.mu.Unlock()
		if sh.noticeOwed.Swap(false) || changed {
			g.announce(k)
		}
	}()
}

func (cat *catalog) fetch(conn *connection, k kind) ([]json.RawMessage, error) {
	words := kindWords[k]
	// Some servers have tools without saying so.
	offered := mcp.Lookup(conn.client.Capabilities(), words.capability) != nil
	if !offered && k != toolKind {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), cmp.Or(conn.launch.Target.StartTimeout, startWait))
	defer cancel()
	items, err := conn.client.List(ctx, words.method, listKey(words.method))
	if refusal, ok := errors.AsType[*mcp.Error](err); err == nil || ok && (!offered || refusal.Code == mcp.CodeMethodNotFound) {
		return items, nil
	}
	err = fmt.Errorf("%s failed: %w", words.method, conn.explain(err))
	cat.u.g.applied.Log(cat.u.name, "%s", firstLine(err.Error()))
	return nil, err
}

// store reports whether apps hold a list that is now out of date.
func (cat *catalog) store(conn *connection, k kind, items []json.RawMessage, failure error) (changed bool) {
	cat.storing.Lock()
	defer cat.storing.Unlock()
	sh, p := &cat.shelves[k], cat.u.policy.Load()
	old := sh.list.Load()
	if failure != nil || p == nil || p.catalog != cat {
		if old != nil {
			sh.list.Store(&list{entries: old.entries, index: old.index, withheld: old.withheld})
		}
		return false
	}
	l, dropped := newList(k, cat.u.prefix, items)
	if len(dropped) > 0 {
		cat.u.g.applied.Log(cat.u.name, "left %d malformed or repeated entries out of %s: %s",
			len(dropped), kindWords[k].method, conn.launch.Mask(fmt.Sprintf("%.80q", dropped[:min(len(dropped), 10)])))
	}
	if l.from = conn; k == toolKind {
		cat.review(p, l)
	}
	sh.list.Store(l)
	cat.save(k, l, conn.launch.Mask)
	missed := sh.missed.Swap(false)
	if old == nil {
		return missed && len(l.entries) > 0
	}
	return !maps.Equal(old.withheld, l.withheld) ||
		!slices.EqualFunc(old.entries, l.entries, func(a, b entry) bool { return bytes.Equal(a.definition, b.definition) })
}

// review is for a list that nobody else has yet.
func (cat *catalog) review(p *policy, l *list) {
	g := cat.u.g
	// A cached list holds no secret of the server's own.
	mask := new(launch.Launch).MaskJSON
	if l.from != nil {
		mask = l.from.launch.MaskJSON
	}
	var err error
	if l.withheld, err = g.book.Review(cat.u.name, p.Server, l.definitions(), mask); err != nil {
		go g.report(fmt.Errorf("the tools of server.%s are withheld: %w", cat.u.name, err))
	}
}

// reconsider takes up what the user has accepted since the last review. A list
// with nothing withheld is left alone: were it older than another process's,
// each would report the other's as a change.
func (cat *catalog) reconsider(p *policy) {
	cat.storing.Lock()
	defer cat.storing.Unlock()
	old := cat.shelves[toolKind].list.Load()
	if old == nil || len(old.withheld) == 0 {
		return
	}
	l := *old
	cat.review(p, &l)
	if cat.shelves[toolKind].list.Store(&l); !maps.Equal(old.withheld, l.withheld) {
		cat.u.g.announce(toolKind)
	}
}

// settle waits for the fetches that were asked for so far.
func (cat *catalog) settle(k kind) error {
	g, sh := cat.u.g, &cat.shelves[k]
	g.mu.Lock()
	fetched := sh.fetched
	g.mu.Unlock()
	if fetched != nil {
		<-fetched
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return sh.failure
}

// learn starts the server if need be, and waits for its current list.
func (u *upstream) learn(k kind, urgent bool) error {
	p := u.policy.Load()
	conn, err := u.await(p, urgent)
	if err != nil {
		return err
	}
	if p.catalog.settle(k) != nil {
		p.catalog.relist(conn, k)
	}
	return p.catalog.settle(k)
}

// gather calls use once the lists of some kinds are known, or have had their
// time. With a warm cache that is at once, and starts nothing.
func (g *Gateway) gather(use func(), kinds ...kind) {
	var waits []func()
	for _, u := range g.all() {
		p := u.policy.Load()
		for _, k := range kinds {
			if p != nil && p.catalog.shelves[k].list.Load() == nil {
				waits = append(waits, p.catalog.seek(k))
			}
		}
	}
	if waits == nil {
		use()
		return
	}
	go func() {
		for _, wait := range waits {
			wait()
		}
		use()
	}()
}

// seek asks for a list that is unknown. A slow server costs its time only once.
func (cat *catalog) seek(k kind) (wait func()) {
	g, learned := cat.u.g, make(chan struct{})
	g.mu.Lock()
	if cat.patience.IsZero() {
		cat.patience = time.Now().Add(listWait)
		if app.Builtin.IsImpatient(text(g.app, "name")) {
			cat.patience = time.Now().Add(listWait / 5)
		}
		// A bare server has no other to delay, and no fixed tools to make up for a late list.
		if !g.merges() {
			cat.patience = time.Now().Add(startWait)
		}
	}
	patience := cat.patience
	g.mu.Unlock()
	go func() {
		defer close(learned)
		_ = cat.u.learn(k, false) // It is logged, and told to whoever asks for the server.
	}()
	return func() {
		select {
		case <-learned:
		case <-time.After(time.Until(patience)):
		}
		cat.shelves[k].missed.Store(true)
	}
}

// announce tells apps to fetch one list again.
func (g *Gateway) announce(k kind) {
	for _, s := range g.everyone() {
		go s.publish(nil, k.changed())
	}
}

// announceAll tells apps to fetch every list again.
func (g *Gateway) announceAll() {
	for _, s := range g.everyone() {
		go s.listsChanged()
	}
}
