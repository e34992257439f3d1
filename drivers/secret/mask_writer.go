package secret

import (
	"bytes"
	"io"
	"slices"
	"sync"
)

// longestToken is the room kept for a token that only its shape gives away.
const longestToken = 16 << 10

// Writer masks what passes to w, a line at a time; a very long line passes in
// pieces. Close writes the unfinished line, and leaves w open.
func (m *Masker) Writer(w io.Writer) io.WriteCloser { return &maskWriter{masker: m, out: w} }

type maskWriter struct {
	masker *Masker
	out    io.Writer

	mu      sync.Mutex
	pending []byte
}

func (w *maskWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	// A value that starts before the last keep bytes has arrived whole.
	keep := longestToken
	for _, form := range w.masker.snapshot() {
		keep = max(keep, len(form))
	}
	written := 0
	for chunk := range slices.Chunk(p, longestToken) {
		w.pending = append(w.pending, chunk...)
		var err error
		if i := bytes.LastIndexByte(chunk, '\n'); i >= 0 {
			err = w.flush(len(w.pending) - len(chunk) + i + 1)
		} else if len(w.pending) >= 4*keep {
			err = w.flush(len(w.pending) - keep)
		}
		if err != nil {
			return written, err
		}
		written += len(chunk)
	}
	return written, nil
}

// flush writes about the first n bytes, and never cuts through a value.
func (w *maskWriter) flush(n int) error {
	spans := w.masker.find(w.pending)
	spans = slices.DeleteFunc(spans, func(s span) bool { return s.start >= n })
	if last := len(spans) - 1; last >= 0 && spans[last].end > n {
		if spans[last].start > 0 {
			n, spans = spans[last].start, spans[:last]
		} else {
			n = spans[last].end
		}
	}
	_, err := w.out.Write(hide(w.pending[:n], spans))
	w.pending = slices.Delete(w.pending, 0, n)
	return err
}

func (w *maskWriter) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.pending) == 0 {
		return nil
	}
	return w.flush(len(w.pending))
}
