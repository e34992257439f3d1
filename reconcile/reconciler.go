// Package reconcile is the pipeline: load, resolve, render, observe, diff,
// approve, apply. It is the only writer of the apps' files. It never prompts or
// prints: callers pass in consent and show what it returns.
package reconcile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/loadout/loadout/drivers/disk"
	"github.com/loadout/loadout/drivers/secret"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/spec"
)

// Reconciler works on one manifest.
type Reconciler struct {
	Host spec.Host
	// Dir is the real path of the manifest's folder.
	Dir string
	// User marks the user manifest.
	User bool
	// From is the URL of a team repository that is followed at user scope, and
	// Tree the folder of its files, which holds Dir. Its lock is never written.
	From, Tree string
	Offline    bool
	// Progress, if set, is told of work that may be slow.
	Progress func(what string) (done func())
	// BeforeWrite, if set, is called before each step of apply that changes the disk.
	BeforeWrite func()
}

// ErrNoManifest is wrapped by the error for a folder that no manifest reaches.
var ErrNoManifest = errors.New("no " + spec.ManifestFile)

// Find locates the project manifest from dir upward.
func Find(host spec.Host, dir string) (*Reconciler, error) {
	user, err := ForUser(host)
	if err != nil {
		return nil, err
	}
	start, err := disk.RealDir(dir)
	if err != nil {
		return nil, err
	}
	root := disk.Upward(start, func(dir string) bool {
		_, file := os.Lstat(filepath.Join(dir, spec.ManifestFile))
		fragments, _ := os.Stat(filepath.Join(dir, spec.ManifestDir))
		return file == nil || fragments != nil && fragments.IsDir()
	})
	if root == "" {
		next := "run loadout init to start one"
		if flags := state.FollowedFlags(host); flags != "" {
			next += ", or give " + flags + " for what you follow"
		}
		return nil, fmt.Errorf("%w in %s or above it; %s", ErrNoManifest, start, next)
	}
	return &Reconciler{Host: host, Dir: root, User: root == user.Dir}, nil
}

// FindInstalled locates, from dir upward, a project that has been applied, though its manifest may be gone.
func FindInstalled(host spec.Host, dir string) (r *Reconciler, ok bool) {
	start, err := disk.RealDir(dir)
	if err != nil {
		return nil, false
	}
	root := disk.Upward(start, func(dir string) bool { return isThere(state.For(host, dir).InventoryPath()) })
	return &Reconciler{Host: host, Dir: root}, root != "" && root != state.UserDir(host)
}

// ForUser gives the user manifest, which may not exist yet.
func ForUser(host spec.Host) (*Reconciler, error) {
	if host.Home == "" {
		return nil, errors.New("HOME is not set, and loadout keeps its state below it; set HOME")
	}
	return &Reconciler{Host: host, Dir: state.UserDir(host), User: true}, nil
}

// Exists reports whether the manifest has a main file.
func (r *Reconciler) Exists() bool { return isThere(filepath.Join(r.Dir, spec.ManifestFile)) }

// Store is the manifest's state on this machine.
func (r *Reconciler) Store() state.Store {
	if r.From != "" {
		return state.Followed(r.Host, r.From)
	}
	return state.For(r.Host, r.Dir)
}

// Secrets is the store that the manifest's servers take their secrets from.
func (r *Reconciler) Secrets() *secret.Store {
	if r.User || r.From != "" {
		return secret.Open(r.Host)
	}
	return secret.OpenProject(r.Host, r.Store().ID)
}

// Register makes sure that a project's state will follow it when it is moved.
func (r *Reconciler) Register(ctx context.Context) error {
	if r.User {
		return nil
	}
	return state.Register(ctx, r.Host, r.Dir)
}
