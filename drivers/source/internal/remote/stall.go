package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

var errStalled = errors.New("the server sent nothing")

// watchdog cancels a transfer that has gone quiet. Each write to it is a sign of life.
type watchdog struct {
	timer  *time.Timer
	limit  time.Duration
	cancel context.CancelCauseFunc
}

func watch(ctx context.Context, limit time.Duration) (context.Context, *watchdog) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(limit, func() {
		cancel(fmt.Errorf("%w for %v; check the network and try again", errStalled, limit))
	})
	return ctx, &watchdog{timer: timer, limit: limit, cancel: cancel}
}

func (w *watchdog) Write(p []byte) (int, error) {
	w.timer.Reset(w.limit)
	return len(p), nil
}

func (w *watchdog) stop() {
	w.timer.Stop()
	w.cancel(nil)
}

// watchedBody keeps a broken connection apart from a fault in what it carried.
type watchedBody struct {
	body io.Reader
	dog  *watchdog
	err  error
}

func (b *watchedBody) Read(p []byte) (int, error) {
	n, err := b.body.Read(p)
	if _, _ = b.dog.Write(p[:n]); !errors.Is(err, io.EOF) {
		b.err = err
	}
	return n, err
}
