package fetch

import (
	"compress/gzip"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loadout/loadout/spec"
)

const secret = "canary-51d0"

// scripted answers without a network, so that fake time can pass.
type scripted func(*http.Request) (*http.Response, error)

func (s scripted) RoundTrip(r *http.Request) (*http.Response, error) { return s(r) }

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestRetries(t *testing.T) {
	for _, c := range []struct {
		name       string
		codes      []int
		retryAfter string
		waits      time.Duration
		err        string
	}{
		{name: "a passing failure", codes: []int{503, 500, 200}},
		{name: "a lasting failure", codes: []int{502, 502, 502}, err: "502 Bad Gateway; try again later"},
		{name: "not found", codes: []int{404}, err: "404 Not Found"},
		{name: "seconds to wait", codes: []int{429, 200}, retryAfter: "7", waits: 7 * time.Second},
		{
			name: "a date to wait for", codes: []int{429, 200},
			retryAfter: "Sat, 01 Jan 2000 00:00:05 GMT", waits: 5 * time.Second,
		},
		{name: "too long to wait", codes: []int{429}, retryAfter: "3600", err: "try again later"},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start, asked := time.Now(), 0
				client := Client{Transport: scripted(func(*http.Request) (*http.Response, error) {
					asked++
					return &http.Response{StatusCode: c.codes[asked-1],
						Header: http.Header{"Retry-After": {c.retryAfter}}, Body: http.NoBody}, nil
				})}
				_, err := client.Get(t.Context(), Request{URL: "https://registry.test/a"})
				if (err == nil) != (c.err == "") || !strings.Contains(fmt.Sprint(err), c.err) || asked != len(c.codes) {
					t.Errorf("%v after %d requests, want %q after %d", err, asked, c.err, len(c.codes))
				}
				if waited := time.Since(start); waited < c.waits || waited > c.waits+2*time.Second {
					t.Errorf("waited %v, want about %v", waited, c.waits)
				}
			})
		})
	}
}

func TestASilentServerIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := Client{Transport: scripted(func(r *http.Request) (*http.Response, error) {
			<-r.Context().Done()
			return nil, r.Context().Err()
		})}
		_, err := client.Get(t.Context(), Request{URL: "https://registry.test/a"})
		if !strings.Contains(fmt.Sprint(err), "sent nothing for 30s") {
			t.Error(err)
		}
	})
}

func TestADrippingServerIsGivenUpAndASlowLinkIsNot(t *testing.T) {
	for _, c := range []struct {
		name string
		// The server sends size bytes every five seconds, count times.
		size, count int
		err         string
		ends        time.Duration
	}{
		{"a drip", 1, 1000, "too slow", 2 * time.Minute},
		{"half the rate", 2560, 1000, "too slow", 3 * time.Minute},
		{"a slow link", 5 << 10, 360, "<nil>", 30 * time.Minute},
		{"no end", 6 << 10, 1000, "not done after 1h", time.Hour},
	} {
		synctest.Test(t, func(t *testing.T) {
			client := Client{Transport: scripted(func(r *http.Request) (*http.Response, error) {
				body, out := io.Pipe()
				go func() {
					for range c.count {
						select {
						case <-r.Context().Done():
						case <-time.After(5*time.Second - time.Millisecond):
							_, _ = out.Write(make([]byte, c.size))
						}
					}
					out.CloseWithError(r.Context().Err())
				}()
				return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
			})}
			start := time.Now()
			_, err := client.Get(t.Context(), Request{URL: "https://registry.test/a"})
			took := time.Since(start)
			if !strings.Contains(fmt.Sprint(err), c.err) || (took-c.ends).Abs() > Stall {
				t.Errorf("%s: %v after %v, want %q after %v", c.name, err, took, c.err, c.ends)
			}
		})
	}
}

func TestTheLimitCountsUnpackedBytes(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		zipper := gzip.NewWriter(w)
		_, _ = zipper.Write(make([]byte, 2<<20))
		_ = zipper.Close()
	})
	if response, err := new(Client).Get(t.Context(), Request{URL: address, LimitMB: 2}); len(response.Body) != 2<<20 {
		t.Errorf("at the limit: %d bytes, %v", len(response.Body), err)
	}
	_, err := new(Client).Get(t.Context(), Request{URL: address, LimitMB: 1})
	if _, ok := errors.AsType[*SizeError](err); !ok {
		t.Errorf("past the limit: %v", err)
	}
}

func TestCredentialsStayWithTheirOrigin(t *testing.T) {
	handler := func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		_, _ = io.WriteString(w, r.Header.Get("Authorization")+r.Referer())
	}
	home, other := serve(t, handler), serve(t, handler)
	via := func(from, to string) string { return from + "/?to=" + url.QueryEscape(to) }
	keeps := map[string]bool{via(home, "/moved"): true, via(home, other): false, via(home, via(other, home)): false}
	for address, kept := range keeps {
		requests := []Request{
			{URL: address, Authorization: "Bearer " + secret}, {URL: strings.Replace(address, "//", "//me:"+secret+"@", 1)},
		}
		for _, request := range requests {
			if response, err := new(Client).Get(t.Context(), request); err != nil || (len(response.Body) > 0) != kept {
				t.Errorf("%s: the last server got %q, %v", request.URL, response.Body, err)
			}
		}
	}
}

func TestErrorsHoldNoCredentials(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/loop":
			http.Redirect(w, r, "/loop?key="+secret, http.StatusFound)
		case "/broken":
			w.Header().Set("Location", "http://[?key="+secret)
			w.WriteHeader(http.StatusFound)
		default:
			http.Error(w, secret, http.StatusUnauthorized)
		}
	})
	address = strings.Replace(address, "//", "//"+secret+"@", 1)
	failing := []string{
		address + "/?key=" + secret, address + "/loop", address + "/broken", address + "/%zz", "me:" + secret + "@nowhere",
	}
	for _, bad := range failing {
		if _, err := new(Client).Get(t.Context(), Request{URL: bad}); err == nil || strings.Contains(err.Error(), secret) {
			t.Errorf("%s: %v", bad, err)
		}
	}
}

func TestProxyFromTheHost(t *testing.T) {
	proxy := serve(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.RequestURI) })
	client := Client{Host: spec.Host{Env: []string{"http_proxy=" + proxy, "NO_PROXY=direct.test"}}}
	transport, err := client.newTransport()
	if err != nil {
		t.Fatal(err)
	}
	for address, want := range map[string]string{"http://registry.test/a": proxy, "http://direct.test/a": "<nil>"} {
		got, err := transport.(*http.Transport).Proxy(httptest.NewRequest(http.MethodGet, address, nil))
		if fmt.Sprint(got) != want {
			t.Errorf("%s goes through %v (%v), want %s", address, got, err, want)
		}
	}
}

func TestCertificateAuthorities(t *testing.T) {
	plain := serve(t, func(http.ResponseWriter, *http.Request) {})
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/down" {
			http.Redirect(w, r, plain, http.StatusFound)
		}
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	file := filepath.Join(t.TempDir(), "ca.pem")
	err := os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	_, err = new(Client).Get(t.Context(), Request{URL: server.URL})
	if !strings.Contains(fmt.Sprint(err), "SSL_CERT_FILE") {
		t.Errorf("an unknown authority: %v", err)
	}
	client := Client{Host: spec.Host{Env: []string{"SSL_CERT_FILE=" + file}}}
	if _, err := client.Get(t.Context(), Request{URL: server.URL}); err != nil {
		t.Error(err)
	}
	if _, err := client.Get(t.Context(), Request{URL: server.URL + "/down"}); !errors.Is(err, errRedirect) {
		t.Errorf("from https to http: %v", err)
	}
}
