package secret

import (
	"errors"
	"maps"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/spec"
)

// smallRing has the size limit of the Windows keyring, and fails once its writes are used up.
type smallRing struct {
	entries map[string]string
	writes  int
}

func (r *smallRing) get(key string) (string, error) {
	if value, ok := r.entries[key]; ok {
		return value, nil
	}
	return "", ErrNotFound
}

func (r *smallRing) set(key, value string) error {
	r.writes--
	if len(value) > 2560 || r.writes < 0 {
		return errors.New("refused")
	}
	r.entries[key] = value
	return nil
}

func (r *smallRing) remove(key string) error {
	delete(r.entries, key)
	return nil
}

func scratchHost(t *testing.T) spec.Host { return spec.Host{OS: runtime.GOOS, Home: t.TempDir()} }

func withRing(t *testing.T) (*Store, *smallRing) {
	s, r := Open(scratchHost(t)), &smallRing{map[string]string{}, 1000}
	s.ring = r
	return s, r
}

func set(t *testing.T, s *Store, name, value string, toFile bool, want Place) {
	t.Helper()
	if place, err := s.Set(name, value, toFile); place != want || err != nil {
		t.Fatalf("set in %q, %v; want %q", place, err, want)
	}
	wantValue(t, s, name, value)
}

func wantValue(t *testing.T, s *Store, name, value string) {
	t.Helper()
	if got, err := s.Get(name); got != value || err != nil {
		t.Fatalf("got %.40q, %v; want %.40q", got, err, value)
	}
}

func TestLongValuesFitSmallKeyrings(t *testing.T) {
	s, r := withRing(t)
	values := []string{strings.Repeat("é", MaxValue/2), "short", partsPrefix + "2 abc", strings.Repeat("x", partSize+1)}
	for _, value := range values {
		set(t, s, "KEY", value, false, Keyring)
	}
	if err := s.Remove("KEY"); err != nil || len(r.entries) > 0 {
		t.Errorf("%v; left %v", err, slices.Collect(maps.Keys(r.entries)))
	}
}

func TestFailedWriteKeepsTheOldValue(t *testing.T) {
	s, r := withRing(t)
	old := strings.Repeat("a", 5000)
	set(t, s, "KEY", old, false, Keyring)
	r.writes = 2
	if _, err := s.Set("KEY", strings.Repeat("b", 5000), false); err == nil {
		t.Fatal("no error")
	}
	wantValue(t, s, "KEY", old)
}

func TestValueStaysInItsFile(t *testing.T) {
	s, r := withRing(t)
	set(t, s, "KEY", "first", false, Keyring)
	set(t, s, "KEY", "second", true, File)
	set(t, s, "KEY", "third", false, File)
	if len(r.entries) > 0 {
		t.Errorf("the keyring still has %v", r.entries)
	}
}

func TestListHasSecretsOnly(t *testing.T) {
	s, _ := withRing(t)
	set(t, s, "key", "lower", true, File)
	set(t, s, "KEY", "upper", false, Keyring)
	if _, err := s.SignIn("https://mcp.invalid").Write("token", false); err != nil {
		t.Fatal(err)
	}
	want := []Entry{{"KEY", Keyring, User, false}, {"key", File, User, false}}
	if got, err := s.List(); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestSecretOutlivesTheStateFolder(t *testing.T) {
	s, _ := withRing(t)
	set(t, s, "KEY", "value", false, Keyring)
	if err := os.RemoveAll(s.dir); err != nil {
		t.Fatal(err)
	}
	wantValue(t, s, "KEY", "value")
}

func TestAbsentSignInOpensNoKeyring(t *testing.T) {
	s := Open(scratchHost(t))
	s.ring = nil // Any use of it panics.
	if _, err := s.SignIn("https://mcp.invalid").Read(); !errors.Is(err, ErrNotFound) {
		t.Error(err)
	}
}

func TestScratchHomeHasNoKeyring(t *testing.T) {
	if _, err := Open(scratchHost(t)).ring.get("KEY"); !errors.Is(err, ErrNoKeyring) {
		t.Errorf("got %v", err)
	}
}

func TestBusAddress(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux keeps its keyring on a bus")
	}
	dir := t.TempDir()
	socket, err := net.Listen("unix", filepath.Join(dir, "bus"))
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	for env, want := range map[string]string{
		busVariable + "=unix:path=/given": "unix:path=/given",
		busVariable + "=autolaunch:":      "",
		"XDG_RUNTIME_DIR=" + dir:          "unix:path=" + dir + "/bus",
		"XDG_RUNTIME_DIR=" + t.TempDir():  "",
	} {
		if got := busAddress(spec.Host{OS: "linux", Home: dir, Env: []string{env}}); got != want {
			t.Errorf("%s gives %q, want %q", env, got, want)
		}
	}
}

func TestHungKeyringNeedsTheUser(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := ask(func() (string, error) {
			<-t.Context().Done()
			return "", nil
		})
		if _, ok := errors.AsType[*Missing](err); !ok || !strings.Contains(err.Error(), "unlock") {
			t.Errorf("got %v", err)
		}
	})
}

func TestADamagedFileIsNamedAndNotShown(t *testing.T) {
	s, _ := withRing(t)
	set(t, s, "KEY", "hunter2", true, File)
	path := s.secret("KEY").path(".json")
	whole, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	damages := []string{"", string(whole[:len(whole)-2]), strings.Replace(string(whole), `"file"`, `"fild"`, 1)}
	for _, damaged := range damages {
		if err := os.WriteFile(path, []byte(damaged), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := s.Get("KEY")
		if err == nil || !strings.Contains(err.Error(), path+" is damaged; delete it") ||
			strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", damaged, err)
		}
	}
}

func TestAStoredSecretOpens(t *testing.T) {
	host := spec.Host{Home: t.TempDir()}
	path := filepath.Join(host.StateDir(), "secrets", "0d9060b4ecd8376ade85e3cbcd69596f.json")
	stored := []byte(`{"format":1,"key":"secret/DSN","place":"file","value":"canary"}`)
	if err := disk.Replace(path, stored, false); err != nil {
		t.Fatal(err)
	}
	if value, err := Open(host).Get("DSN"); value != "canary" {
		t.Errorf("got %q, %v", value, err)
	}
}

func TestAProjectsValueNeverGivesWayToAnother(t *testing.T) {
	host, r := scratchHost(t), &smallRing{map[string]string{}, 1000}
	user, a, b := Open(host), OpenProject(host, "a"), OpenProject(host, "b")
	for _, s := range []*Store{user, a, b} {
		s.ring = r
	}
	set(t, a, "KEY", "a's", false, Keyring)
	set(t, user, "KEY", "everyone's", true, File)
	wantValue(t, a, "KEY", "a's")
	wantValue(t, b, "KEY", "everyone's")
	if value, err := OpenProject(host, "a").Get("KEY"); !errors.Is(err, ErrNoKeyring) {
		t.Errorf("with the keyring out of reach, got %q, %v", value, err)
	}
	if err := os.RemoveAll(a.dir); err != nil {
		t.Fatal(err)
	}
	set(t, b, "KEY", "b's", false, Keyring)
	wantValue(t, a, "KEY", "a's")
}
