package listen

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/gofrs/flock"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/spec"
)

// TokenVariable names the variable in which a user gives a token of their own.
const TokenVariable = "LOADOUT_TOKEN"

const maxTokenFile = 4 << 10

// Token gives the bearer token, and where the user finds it: in TokenVariable,
// or else in a private file that the first call makes.
func Token(host spec.Host) (token, where string, err error) {
	token, where = host.Getenv(TokenVariable), TokenVariable
	if token == "" {
		path := filepath.Join(host.StateDir(), "token")
		where = host.Short(path)
		if token, err = keptToken(path); err != nil {
			return "", "", fmt.Errorf("%s: %w; delete the file to get a new token, or set %s", where, err, TokenVariable)
		}
	}
	token = strings.TrimSpace(strings.TrimPrefix(token, "\ufeff"))
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", "", fmt.Errorf("%s: a token is one word of printable ASCII; correct it, or remove it to have one made",
			where)
	}
	return token, where, nil
}

func keptToken(path string) (string, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	// Two gateways that start together must agree on the token.
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	info, err := os.Stat(path)
	switch {
	case disk.IsMissing(err):
		token := rand.Text()
		return token, disk.Replace(path, []byte(token+"\n"), true)
	case err != nil:
		return "", err
	case runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0:
		return "", fmt.Errorf("its mode %04o opens it to other users", info.Mode().Perm())
	}
	data, err := new(disk.Tracker).ReadFile(path, maxTokenFile)
	return string(data), err
}

// requireToken compares digests, so that the time taken tells nothing of the
// token, not even its length.
func requireToken(token string, next http.Handler) http.Handler {
	want := sha256.Sum256([]byte(token))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		given = strings.TrimSpace(given)
		got := sha256.Sum256([]byte(given))
		if subtle.ConstantTimeCompare(got[:], want[:]) != 1 || given == "" || !strings.EqualFold(scheme, "Bearer") {
			w.Header().Set("WWW-Authenticate", `Bearer realm="loadout"`)
			const reason = `send the header "Authorization: Bearer TOKEN"; ` +
				"loadout prints where the token is when it starts to listen"
			http.Error(w, reason, http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}
