package supervise

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/loadout/loadout/reconcile/state"
)

const (
	queryTimeout = 500 * time.Millisecond
	// windowsRefused is WSAECONNREFUSED, which the syscall package does not name.
	windowsRefused = syscall.Errno(10061)
)

var errGone = errors.New("the process has ended")

// Query describes the servers that running processes supervise for a manifest,
// by name and process. A process that does not answer promptly is left out,
// and what a killed one has left behind is removed.
func Query(ctx context.Context, store state.Store) []Live {
	live, _ := tellAll(ctx, store, order{}, queryTimeout)
	return live
}

// Reconnect makes running processes start the named server afresh, or all
// servers for "", and counts the connections that it reached. A credential is
// kept in the memory of those processes first. The error names any process
// that did not answer.
func Reconnect(ctx context.Context, store state.Store, name string, credential []byte) (reached int, err error) {
	live, err := tellAll(ctx, store, order{Reconnect: true, Server: name, Credential: credential}, orderTimeout)
	return len(live), err
}

func tellAll(ctx context.Context, store state.Store, o order, timeout time.Duration) ([]Live, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	entries, err := os.ReadDir(cardsDir(store))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	answers, errs := make([][]Live, len(entries)), make([]error, len(entries))
	var asking sync.WaitGroup
	for i, entry := range entries {
		var c card
		path := filepath.Join(cardsDir(store), entry.Name())
		if !strings.HasSuffix(path, cardSuffix) {
			continue
		}
		if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &c) != nil || c.Format != state.Format {
			continue
		}
		asking.Go(func() {
			var err error
			if answers[i], err = c.tell(ctx, o); errors.Is(err, errGone) {
				c.discard(path)
			} else if err != nil {
				errs[i] = fmt.Errorf("loadout process %d does not answer (%w); restart the app that started it", c.PID, err)
			}
		})
	}
	asking.Wait()
	live := slices.Concat(answers...)
	slices.SortFunc(live, func(a, b Live) int {
		return cmp.Or(cmp.Compare(a.Server, b.Server), cmp.Compare(a.PID, b.PID))
	})
	return live, errors.Join(errs...)
}

func (c card) tell(ctx context.Context, o order) ([]Live, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", c.Socket)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, windowsRefused) {
		return nil, errGone
	} else if err != nil {
		return nil, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })()
	in := json.NewDecoder(conn)
	var greeting string
	if err := in.Decode(&greeting); err != nil {
		return nil, err
	} else if greeting != c.Greeting {
		return nil, errGone
	}
	if err := json.NewEncoder(conn).Encode(o); err != nil {
		return nil, err
	}
	var live []Live
	err = in.Decode(&live)
	return live, err
}
