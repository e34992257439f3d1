package oauth

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

const browserWait = 10 * time.Minute

// callback is the loopback address that the browser comes back to.
type callback struct {
	url, state string
	server     *http.Server
	answer     chan url.Values
}

func listen(port int, state string) (*callback, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
	if err != nil {
		return nil, fmt.Errorf("%w; free that port, or change redirect_port in the server's oauth block", err)
	}
	c := &callback{url: "http://" + listener.Addr().String() + "/callback", state: state, answer: make(chan url.Values, 1)}
	c.server = &http.Server{Handler: c, ReadHeaderTimeout: requestWait}
	go func() { _ = c.server.Serve(listener) }() // It ends with close.
	return c, nil
}

// ServeHTTP keeps waiting after a request with the wrong state, which any web
// page could send.
func (c *callback) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	if r.URL.Path != "/callback" || subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(c.state)) != 1 {
		http.Error(w, "This is not the sign-in that loadout is waiting for.", http.StatusBadRequest)
		return
	}
	const page = "loadout has the answer. Close this tab and go back to the terminal.\n"
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Content-Length", strconv.Itoa(len(page)))
	_, _ = io.WriteString(w, page)
	// The page is whole before the listener closes. A browser that left needs none.
	_ = http.NewResponseController(w).Flush()
	select {
	case c.answer <- query:
	default:
	}
}

func (c *callback) wait(ctx context.Context) (url.Values, error) {
	select {
	case answer := <-c.answer:
		return answer, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(browserWait):
		return nil, errors.New("the browser did not come back in 10 minutes; try again")
	}
}

func (c *callback) close() { _ = c.server.Close() }
