package listen

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/loadout/loadout/spec"
)

func TestToken(t *testing.T) {
	host := spec.Host{OS: runtime.GOOS, Home: t.TempDir()}
	file := filepath.Join(host.StateDir(), "token")
	var made [8]string
	var starting sync.WaitGroup
	for i := range made {
		starting.Go(func() { made[i], _, _ = Token(host) })
	}
	starting.Wait()
	for _, token := range made {
		if len(token) < 26 || token != made[0] {
			t.Fatalf("gateways that start together got %q", made)
		}
	}
	expect := func(host spec.Host, want, problem string) {
		t.Helper()
		if got, _, err := Token(host); got != want || err != nil && !strings.Contains(err.Error(), problem) {
			t.Errorf("got %q, %v; want %q, %q", got, err, want, problem)
		}
	}
	expect(host.With(TokenVariable, "given"), "given", "")
	expect(host.With(TokenVariable, "two words"), "", TokenVariable+": a token is one word")
	for content, want := range map[string]string{"\ufeffedited\r\n": "edited", "\n": "", "": "", "flipped\xc1bit": ""} {
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		expect(host, want, "one word")
	}
	if runtime.GOOS != "windows" {
		if err := os.Chmod(file, 0o644); err != nil {
			t.Fatal(err)
		}
		expect(host, "", "other users")
	}
}
