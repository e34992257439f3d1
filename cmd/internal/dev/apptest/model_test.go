//go:build apps

package apptest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

// model stands where an app expects its model provider. It keeps each request and refuses it with a status that no
// app retries, which shows what reaches the prompt without speaking any provider's protocol.
type model struct {
	url      string
	mu       sync.Mutex
	requests []string
}

func newModel(t *testing.T) *model {
	m := &model{}
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if body, err := io.ReadAll(r.Body); err == nil {
		m.mu.Lock()
		m.requests = append(m.requests, string(body))
		m.mu.Unlock()
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusBadRequest)
	_, _ = io.WriteString(w, `{"error": {"code": 400, "type": "invalid_request_error", "message": "the test ends here"}}`)
}

// prompt returns the request in which the app sends its instructions and tools to the model. That is the largest:
// the others ask for a title or the like.
func (a app) prompt(m machine) string {
	m.t.Helper()
	const question = "What is in this folder?"
	provider := newModel(m.t)
	out := a.ask(m, provider.url, question)
	provider.mu.Lock()
	defer provider.mu.Unlock()
	var largest string
	for _, request := range provider.requests {
		if strings.Contains(request, question) && len(request) > len(largest) {
			largest = request
		}
	}
	if largest == "" {
		m.t.Fatalf("%s did not send the question to the model:\n%s", a.program, out)
	}
	return largest
}
