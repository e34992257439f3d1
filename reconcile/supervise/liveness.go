package supervise

import (
	"context"
	"errors"
	"time"
)

const (
	checkEvery = 30 * time.Second
	// pingWait is how long a server with nothing else to do may take to answer.
	pingWait = 15 * time.Second
	// suspectWait takes its place once a call has gone wrong.
	suspectWait = 2 * time.Second
)

var errHung = errors.New("it stopped answering")

// Suspect has a connection checked at once, and holds new requests for the
// moment that this takes. It is for a call that timed out or could not be sent.
func (s *Supervisor[C]) Suspect(conn C) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state == Connected && Conn(s.conn) == Conn(conn) {
		s.doubted = true
		signal(s.suspect)
	}
}

// watch returns when the connection has ended, hangs or is no longer wanted.
func (s *Supervisor[C]) watch(ctx context.Context, conn C) error {
	var (
		sent      time.Time
		answer    chan error // nil unless a ping is open
		abandon   = func() {}
		suspected bool
		// Silence after a routine ping means nothing from a server that never answers one.
		answers bool
	)
	defer func() { abandon() }()
	timer := time.NewTimer(0)
	defer timer.Stop()
	ping := func(wait time.Duration) {
		abandon()
		pinging, cancel := context.WithCancel(ctx)
		outcome := make(chan error, 1)
		sent, answer, abandon = time.Now(), outcome, cancel
		go func() { outcome <- conn.Ping(pinging) }()
		timer.Reset(wait)
	}
	acquit := func() {
		abandon()
		answer, suspected = nil, false
		s.update(ctx, Connected, func() {})
		timer.Reset(checkEvery)
	}
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-conn.Done():
			return nil
		case <-s.suspect:
			if !suspected {
				suspected = true
				ping(suspectWait)
			}
		case err := <-answer:
			if err != nil && (answers || suspected) && !conn.Active(sent) {
				return err
			}
			answers = answers || err == nil
			acquit()
		case <-timer.C:
			switch {
			case answer == nil:
				ping(pingWait)
			case conn.Active(sent):
				acquit()
			case answers || suspected:
				return errHung
			default:
				// The ping stays open, in case a slow start is all there is to it.
				timer.Stop()
			}
		}
	}
}
