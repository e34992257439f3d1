package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/loadout/loadout/cmd/internal/dev/rig"
)

const bearerToken = "bench-0123456789abcdef0123456789abcdef"

// listen starts a program that takes an address as its last argument and serves streamable HTTP there.
func (s *session) listen(box rig.Sandbox, command ...string) *client {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	s.check(err)
	address := free.Addr().String()
	s.check(free.Close())

	ctx, cancel := context.WithTimeout(context.Background(), connectionLimit)
	cmd := box.With("LOADOUT_TOKEN="+bearerToken).Command(ctx, command[0], append(command[1:], address)...)
	stderr, err := os.CreateTemp(s.rig.Scratch, "stderr")
	s.check(err)
	defer stderr.Close()
	cmd.Stderr = stderr
	launched := time.Now()
	s.check(cmd.Start())
	stop := sync.OnceFunc(func() {
		defer cancel()
		defer time.AfterFunc(3*time.Second, cancel).Stop()
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait() // How a relay ends is not measured.
	})
	s.Cleanup(stop)

	conn, err := net.Dial("tcp", address)
	for ; err != nil; conn, err = net.Dial("tcp", address) {
		if time.Since(launched) > giveUp {
			said, _ := os.ReadFile(stderr.Name())
			s.Fatalf("%v does not listen: %v\n%s", command, err, said)
		}
		time.Sleep(time.Millisecond)
	}
	p := &poster{conn: conn, in: bufio.NewReaderSize(conn, 64<<10), host: address}
	return &client{send: p.post, receive: p.next, launched: launched, close: func() { _ = conn.Close(); stop() }}
}

// poster is an HTTP client for one kept-alive connection. Unlike net/http's, it hands nothing between goroutines,
// which would cost as much as the relay that it measures.
type poster struct {
	conn          net.Conn
	in            *bufio.Reader
	host, session string
	body          bytes.Buffer
	// messages are what is left of the last response.
	messages [][]byte
}

// post sends one message and reads the whole response.
func (p *poster) post(message []byte) error {
	head := fmt.Appendf(nil, "POST /mcp HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\n"+
		"Content-Type: application/json\r\n"+
		"Accept: application/json, text/event-stream\r\nContent-Length: %d\r\n", p.host, bearerToken, len(message))
	if p.session != "" {
		head = fmt.Appendf(head, "Mcp-Session-Id: %s\r\nMcp-Protocol-Version: %s\r\n", p.session, protocolVersion)
	}
	if _, err := (&net.Buffers{head, []byte("\r\n"), message}).WriteTo(p.conn); err != nil {
		return err
	}
	response, err := http.ReadResponse(p.in, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	p.body.Reset()
	if _, err := p.body.ReadFrom(response.Body); err != nil {
		return err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s: %.400s", response.Status, p.body.Bytes())
	}
	if id := response.Header.Get("Mcp-Session-Id"); id != "" {
		p.session = id
	}
	p.messages = p.messages[:0]
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		p.messages = append(p.messages, p.body.Bytes())
		return nil
	}
	for line := range bytes.Lines(p.body.Bytes()) {
		if data, ok := bytes.CutPrefix(line, []byte("data:")); ok && len(bytes.TrimSpace(data)) > 0 {
			p.messages = append(p.messages, data)
		}
	}
	return nil
}

func (p *poster) next() ([]byte, error) {
	if len(p.messages) == 0 {
		return nil, errors.New("the response holds no reply")
	}
	message := p.messages[0]
	p.messages = p.messages[1:]
	return message, nil
}
