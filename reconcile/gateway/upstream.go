package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/loadout/loadout/drivers/mcp"
	"github.com/loadout/loadout/reconcile/launch"
	"github.com/loadout/loadout/reconcile/supervise"
	"github.com/loadout/loadout/spec"
)

// startWait is how long a request waits for a start, unless start_timeout says
// otherwise. It is short of the 30 seconds after which most apps give up.
const startWait = 25 * time.Second

var errOff = errors.New("it is switched off here, or was removed; loadout status says which")

// upstream is one applied server, through all its restarts and definitions.
type upstream struct {
	g          *Gateway
	name       string
	supervisor *supervise.Supervisor[*connection]
	policy     atomic.Pointer[policy] // nil while the server is off
	// outdated says that apps may hold lists that the next connection will not give.
	outdated atomic.Bool
	reported atomic.Pointer[string]
	// samplings counts the server's sampling requests.
	samplings atomic.Int64

	// The rest is guarded by Gateway.mu.
	client  identity      // what the server is told of its client
	version string        // the revision of the last connection
	last    chan struct{} // closed once all that wait for a connection have had their turn
}

func newUpstream(g *Gateway, name string) *upstream {
	u := &upstream{g: g, name: name}
	u.supervisor = supervise.New(supervise.Config[*connection]{Name: name, Connect: u.connect, NeedsUser: launch.NeedsUser, Changed: u.changed})
	return u
}

// define takes up a definition, which is nil for a server that is off.
func (u *upstream) define(server *spec.Server) {
	old := u.policy.Load()
	switch {
	case server == nil && old == nil, server != nil && old != nil && server.Digest() == old.Digest():
		return
	case server == nil:
		u.policy.Store(nil)
		u.supervisor.Stop()
		u.g.applied.Log(u.name, "stopped, as it is no longer applied")
	case old != nil && launchDigest(server) == launchDigest(old.Server):
		u.policy.Store(newPolicy(server))
	default:
		u.policy.Store(newPolicy(server))
		u.g.mu.Lock()
		u.version = ""
		u.g.mu.Unlock()
		if u.supervisor.Restart(); old != nil {
			u.g.applied.Log(u.name, "taking up a new definition")
		}
	}
	u.announce()
}

// launchDigest leaves out what can change under a running server.
func launchDigest(server *spec.Server) spec.Digest {
	s := *server
	s.AllowTools, s.DenyTools, s.Guards, s.Mode, s.StartTimeout, s.CallTimeout = nil, nil, nil, "", 0, 0
	return s.Digest()
}

func (u *upstream) connect(ctx context.Context) (*connection, error) {
	p := u.policy.Load()
	if p == nil {
		return nil, supervise.ErrStopped
	}
	l, err := u.g.applied.Prepare(ctx, u.name, p.Server)
	if err != nil {
		return nil, err
	}
	conn := newConnection(u, l)
	u.g.mu.Lock()
	if conn.told = u.client; u.g.serving {
		conn.told.capabilities = u.g.servable()
	}
	options := mcp.Options{
		Info: u.client.info, Capabilities: conn.told.capabilities, Version: cmp.Or(u.version, u.client.version),
		OnRequest: conn.onRequest, OnNotification: conn.onNotification,
	}
	u.g.mu.Unlock()
	if conn.Client, err = mcp.Connect(ctx, l.Target, options); err != nil {
		conn.withdrawAll()
		l.Close()
		return nil, explain(l, err)
	}
	u.g.mu.Lock()
	if ctx.Err() == nil {
		u.version = conn.Version()
	}
	u.g.mu.Unlock()
	conn.restore(ctx)
	return conn, nil
}

func (u *upstream) changed(live supervise.Live) {
	if live.State == supervise.Connected {
		u.reported.Store(nil)
		u.g.applied.Log(u.name, "connected")
		if u.outdated.Swap(true) {
			u.announce()
		}
		return
	}
	next := "restarting"
	switch live.State {
	case supervise.Retrying:
		next = fmt.Sprint("next attempt in ", time.Until(live.NextAttempt).Round(100*time.Millisecond))
	case supervise.NeedsYou:
		next = "waiting for you"
	}
	u.g.applied.Log(u.name, "%s (%s)", firstLine(live.Reason), next)
	// The app's own log gets a lasting failure once.
	if last := u.reported.Swap(&live.Reason); last == nil || firstLine(*last) != firstLine(live.Reason) {
		go u.g.report(fmt.Errorf("server.%s failed (%s): %s", u.name, next, live.Reason))
	}
}

// announce tells apps to fetch their lists again.
func (u *upstream) announce() {
	for _, s := range u.g.everyone() {
		go s.listsChanged()
	}
}

// with calls use with the connection, or with why there is none: at once if it
// can, and else from another goroutine. Uses run in the order of their asking.
func (u *upstream) with(urgent bool, use func(*connection, error)) {
	u.g.mu.Lock()
	queued := u.last != nil
	u.g.mu.Unlock()
	if conn, ok := u.supervisor.Current(); ok && !queued && u.policy.Load() != nil {
		use(conn, nil)
	} else {
		u.inTurn(urgent, use)
	}
}

// inTurn is with, always from another goroutine, so that use may wait.
func (u *upstream) inTurn(urgent bool, use func(*connection, error)) {
	p, turn := u.policy.Load(), make(chan struct{})
	u.g.mu.Lock()
	before := u.last
	u.last = turn
	u.g.mu.Unlock()
	go func() {
		defer close(turn)
		conn, err := u.await(p, urgent)
		if before != nil {
			<-before
		}
		use(conn, err)
		u.g.mu.Lock()
		defer u.g.mu.Unlock()
		if u.last == turn {
			u.last = nil
		}
	}()
}

func (u *upstream) await(p *policy, urgent bool) (conn *connection, err error) {
	if err = errOff; p != nil {
		ctx, cancel := context.WithTimeout(context.Background(), cmp.Or(p.StartTimeout, startWait))
		defer cancel()
		conn, err = u.supervisor.Await(ctx, urgent)
	}
	if err != nil {
		u.outdated.Store(true)
	}
	return conn, err
}

// unavailable is what an app is told in place of an answer.
func (u *upstream) unavailable(err error) string {
	if errors.Is(err, errOff) {
		return fmt.Sprintf("server.%s is not available: %v.", u.name, err)
	}
	if errors.Is(err, mcp.ErrSignIn) {
		return fmt.Sprintf("server.%s is not available: %v\nRun loadout login %[1]s, or check its token if the manifest gives one.", u.name, err)
	}
	return fmt.Sprintf("server.%s is not available: %v\nSee loadout logs %[1]s. Once the cause is mended, try again or run loadout reconnect %[1]s.", u.name, err)
}
