package main

import (
	"bytes"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// stall sends half of the first large answer, and then waits for the client to hang up.
type stall struct {
	used           atomic.Bool
	halfway, ended chan struct{}
	// release ends the wait if the client has not hung up.
	release <-chan struct{}
}

func (s *stall) wrap(server http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		server.ServeHTTP(answer, r)
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		body := answer.Body.Bytes()
		if len(body) < bulk || s.used.Swap(true) {
			_, _ = w.Write(body)
			return
		}
		_, _ = w.Write(body[:len(body)/2])
		_ = http.NewResponseController(w).Flush()
		close(s.halfway)
		select {
		case <-r.Context().Done():
			close(s.ended)
		case <-s.release:
		}
	})
}

func (p trial) await(what string, event <-chan struct{}) {
	p.Helper()
	select {
	case <-event:
	case <-time.After(giveUp):
		p.Fatalf("never: %s", what)
	}
}

// signalled sends a signal to an apply in the middle of its download.
func (p trial) signalled(
	signal syscall.Signal, serve func(map[string]string, front),
) (s *stall, output string, code int) {
	s = &stall{halfway: make(chan struct{}), ended: make(chan struct{}), release: p.Context().Done()}
	serve(bulkySkill(), s.wrap)
	p.save("extensions.hcl", p.read("extensions.hcl")+`server "db" { command = "db" }`)
	p.save(".mcp.json", `{"mcpServers": {"mine": {"command": "mine"}}}`)
	before := p.tree(p.dir)
	var out bytes.Buffer
	// Not even --skip-blocked may take the download for a failed item, and go on.
	cmd := p.command("apply", "--yes", "--skip-blocked")
	cmd.Stdout, cmd.Stderr = &out, &out
	p.must(cmd.Start())
	p.Cleanup(func() { _ = cmd.Process.Kill() })
	p.await("the download", s.halfway)
	p.must(cmd.Process.Signal(signal))
	_ = cmd.Wait()
	p.holds(p.dir, before, "after "+signal.String())
	return s, out.String(), cmd.ProcessState.ExitCode()
}

func TestInterruptDuringAFetch(t *testing.T) {
	forEachRemoteKind(t, func(p trial, serve func(map[string]string, front)) {
		s, out, code := p.signalled(syscall.SIGINT, serve)
		p.contains(out, "interrupted")
		if code != 1 {
			p.Fatalf("exit code %d", code)
		}
		p.await("the end of the connection, and of any git behind it", s.ended)
		p.noLeftovers("after an interrupt")
		p.contains(p.fails("apply", "--yes", "--offline"), "not in the cache")
		p.succeeds("apply", "--yes")
		p.installed(bulkySkill())
	})
}

func TestKillDuringAFetch(t *testing.T) {
	forEachRemoteKind(t, func(p trial, serve func(map[string]string, front)) {
		p.signalled(syscall.SIGKILL, serve)
		p.contains(p.fails("apply", "--yes", "--offline"), "not in the cache")
		p.succeeds("apply", "--yes")
		p.installed(bulkySkill())
	})
}
