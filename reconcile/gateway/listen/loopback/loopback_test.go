package loopback

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestAddresses(t *testing.T) {
	for address, want := range map[string]string{
		"8080": "127.0.0.1:8080", ":8080": "127.0.0.1:8080", "0": "127.0.0.1:0", "LocalHost:1": "127.0.0.1:1",
		"127.0.0.2:1": "127.0.0.2:1", "[::1]:1": "[::1]:1",
		"0.0.0.0:1": "loopback only", "[::]:1": "loopback only",
		"192.0.2.1:1": "loopback only", "localhost.example:1": "loopback only",
		"": "no port", "localhost": "no port", ":65536": "no port", ":http": "no port",
	} {
		at, err := parse(address)
		if err == nil && at.String() != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, %v; want %s", address, at, err, want)
		}
	}
}

func TestBusyPort(t *testing.T) {
	first, err := Listen("0")
	if err != nil {
		t.Fatal(err)
	}
	defer first.Close()
	if _, err := Listen(first.Addr().String()); err == nil || !strings.Contains(err.Error(), "choose another port") {
		t.Errorf("got %v", err)
	}
}

func TestGuard(t *testing.T) {
	for _, c := range []struct {
		host, origin string
		allowed      bool
	}{
		{"127.0.0.1:80", "", true},
		{"localhost", "", true},
		{"[::1]:80", "http://[::1]:80", true},
		{"127.0.0.1:80", "http://localhost:80", true},
		{"", "", false},
		{"site.example:80", "http://site.example:80", false},
		{"127.0.0.1.example:80", "", false},
		{"localhost:80", "http://site.example:80", false},
		{"localhost:80", "http://localhost:81", false},
		{"localhost:80", "null", false},
	} {
		r, reached := httptest.NewRequest(http.MethodGet, "/", nil), false
		r.Host = c.host
		if c.origin != "" {
			r.Header.Set("Origin", c.origin)
		}
		w := httptest.NewRecorder()
		Guard(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached = true })).ServeHTTP(w, r)
		if reached != c.allowed || !reached && w.Code != http.StatusForbidden {
			t.Errorf("%+v: reached %v with status %d", c, reached, w.Code)
		}
	}
}
