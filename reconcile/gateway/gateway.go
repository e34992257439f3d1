// Package gateway is the relay between apps and servers. It reads applied state,
// never a manifest; passes payloads on as bytes; enforces tool restrictions; and
// never repeats a call that may have reached a server.
//
// A session is one app, an upstream one applied server, a connection one life
// of that server, and a call one request on its way between them.
package gateway

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/loadout/loadout/drivers/mcp"
	"github.com/loadout/loadout/reconcile/launch"
	"github.com/loadout/loadout/reconcile/supervise"
)

// lastAnswers is how long open requests may take after the end of input.
const lastAnswers = 2 * time.Second

// Streams is how the app that started the process talks to it.
type Streams struct {
	In  io.Reader
	Out io.Writer
	// Report gets failures that the user should know of, with secrets masked.
	// It may be called from several goroutines at once.
	Report func(error)
}

type gateway struct {
	applied   *launch.Applied
	report    func(error)
	upstreams []*upstream

	refreshing sync.Mutex
	// unwatched makes each request look for a later apply, as no event tells of one.
	unwatched bool

	// mu guards the bookkeeping of sessions, upstreams, connections and calls
	// alike. Nothing is sent while it is held.
	mu       sync.Mutex
	sessions map[*session]bool
	parked   map[string]*call // by the requestState that resumes each
	serial   int64
}

// Run relays between an app and one applied server, under the server's own
// names, until the input or the context ends.
func Run(ctx context.Context, applied *launch.Applied, name string, streams Streams) error {
	if _, err := applied.Server(name); err != nil && !applied.Known(name) {
		return err
	}
	g := &gateway{applied: applied, report: streams.Report, sessions: map[*session]bool{}, parked: map[string]*call{}}
	g.upstreams = []*upstream{newUpstream(g, name)}
	defer g.close()
	defer g.follow()()
	if stop, err := supervise.Listen(applied.Store, g); err != nil {
		g.report(errors.Join(errors.New("loadout status and reconnect cannot reach this server"), err))
	} else {
		defer stop()
		go supervise.Sweep(ctx, applied.Store)
	}
	return g.serveStream(ctx, mcp.NewStream(streams.In, streams.Out))
}

// route picks the server that a message of an app is for.
func (g *gateway) route(mcp.Message) *upstream { return g.upstreams[0] }

// serveStream runs one session over a pair of pipes.
func (g *gateway) serveStream(ctx context.Context, stream *mcp.Stream) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	s := g.open(func(m mcp.Message, _ *call) {
		defer trimAfter(m)
		if stream.Write(m) != nil {
			hangUp()
		}
	})
	defer s.close()
	stream.Junk = s.refuse
	ended := make(chan error, 1)
	go func() {
		for {
			switch m, err := stream.Read(); {
			case err == nil:
				s.receive(m)
				trimAfter(m)
			case errors.Is(err, mcp.ErrTooLarge):
				s.send(mcp.Failure(nil, mcp.CodeInvalidRequest, err.Error()), nil)
			default:
				ended <- err
				return
			}
		}
	}()
	select {
	case <-ctx.Done():
		return nil
	case err := <-ended:
		if !errors.Is(err, io.EOF) {
			return err
		}
	}
	answered := make(chan struct{})
	go func() {
		s.owed.Wait()
		close(answered)
	}()
	select {
	case <-answered:
	case <-ctx.Done():
	case <-time.After(lastAnswers):
	}
	return nil
}

func (g *gateway) close() {
	var closing sync.WaitGroup
	for _, u := range g.upstreams {
		closing.Go(u.supervisor.Close)
	}
	closing.Wait()
}

func (g *gateway) everyone() []*session {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Collect(maps.Keys(g.sessions))
}

// Live describes the servers that are on.
func (g *gateway) Live() (live []supervise.Live) {
	for _, u := range g.upstreams {
		if u.policy.Load() != nil {
			live = append(live, u.supervisor.Live())
		}
	}
	return live
}

// Reconnect starts the named server afresh, or all for "".
func (g *gateway) Reconnect(name string, credential []byte) (reached []supervise.Live) {
	g.refresh()
	for _, u := range g.upstreams {
		if u.policy.Load() == nil || name != "" && name != u.name {
			continue
		}
		if credential != nil {
			g.applied.Hold(credential)
		}
		g.applied.Log(u.name, "reconnecting on request")
		u.supervisor.Restart()
		reached = append(reached, u.supervisor.Live())
	}
	return reached
}
