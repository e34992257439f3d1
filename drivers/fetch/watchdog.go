package fetch

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"time"
)

// Stall is how long a server may send nothing. The other limits are multiples of it.
const Stall = 30 * time.Second

const (
	// graceStalls leaves a server two minutes to prepare its answer.
	graceStalls = 4
	// bytesPerStall is the content that earns a transfer one more Stall: 1 KB a second.
	bytesPerStall = 30 << 10
	// longestStalls is an hour.
	longestStalls = 120
)

// Deadline ends a transfer after an hour, however fast it is. It is the only
// limit for a program that does not show its progress.
func Deadline(ctx context.Context) (context.Context, context.CancelFunc) { return deadline(ctx, Stall) }

func deadline(ctx context.Context, stall time.Duration) (context.Context, context.CancelFunc) {
	longest := longestStalls * stall
	cause := fmt.Errorf("the transfer is not done after %v; check the network and try again", longest)
	return context.WithTimeoutCause(ctx, longest, cause)
}

// Watchdog cancels a transfer that goes quiet, is too slow, or passes the deadline.
// What is written to it counts as content. It is safe for concurrent use.
type Watchdog struct {
	stall    time.Duration
	silence  *time.Timer
	received atomic.Int64
	stop     context.CancelFunc
}

// Watch starts a watchdog, which ends the returned context with the reason as its cause.
// stored, if not nil, measures the content that arrives without being written to the watchdog.
func Watch(ctx context.Context, stall time.Duration, stored func() int64) (context.Context, *Watchdog) {
	ctx, stop := deadline(ctx, stall)
	ctx, cancel := context.WithCancelCause(ctx)
	w := &Watchdog{stall: stall, stop: stop}
	w.silence = time.AfterFunc(stall, func() {
		cancel(fmt.Errorf("the server sent nothing for %v; check the network and try again", stall))
	})
	go func() { cancel(w.demandRate(ctx, stored)) }()
	return ctx, w
}

// demandRate returns once the transfer has used up the time that its content has earned.
func (w *Watchdog) demandRate(ctx context.Context, stored func() int64) error {
	start := time.Now()
	for wait := graceStalls * w.stall; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(wait):
		}
		size := w.received.Load()
		if stored != nil {
			size += stored()
		}
		spent := time.Since(start)
		if wait = time.Duration(graceStalls+size/bytesPerStall)*w.stall - spent; wait <= 0 {
			return fmt.Errorf("the server is too slow: it sent %d bytes in %v; check the network and try again",
				size, spent.Round(time.Second))
		}
	}
}

func (w *Watchdog) Write(p []byte) (int, error) {
	w.received.Add(int64(len(p)))
	return w.Messages().Write(p)
}

// Messages takes output, such as progress, that shows that the server is there but does not count as content.
func (w *Watchdog) Messages() io.Writer { return signOfLife{w} }

type signOfLife struct{ dog *Watchdog }

func (s signOfLife) Write(p []byte) (int, error) {
	s.dog.silence.Reset(s.dog.stall)
	return len(p), nil
}

// Stop ends the watchdog and its context.
func (w *Watchdog) Stop() {
	w.silence.Stop()
	w.stop()
}
