package follow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/loadout/loadout/drivers/sign"
	"github.com/loadout/loadout/drivers/source"
	"github.com/loadout/loadout/reconcile/commit"
	"github.com/loadout/loadout/reconcile/policy"
	"github.com/loadout/loadout/reconcile/state"
	"github.com/loadout/loadout/reconcile/target"
)

// Follower moves a repository's accepted commit forward. One runs at a time.
type Follower struct {
	Repository
	// Terms replace the remembered ones, where they are set.
	Terms state.Terms
	// AcceptRewrite lets the next commit that is accepted have any history.
	AcceptRewrite bool

	started bool
	// rewritten is the last tip that was found not to descend from the accepted commit.
	rewritten string
}

// Prepare gives the manifest to apply and its commit, after a look at the remote
// if fetch is set. Where the tip is not accepted the error says why, and comes
// with the manifest that stays in force, if there is one.
func (f *Follower) Prepare(ctx context.Context, fetch bool) (*target.Target, string, error) {
	record, err := f.start()
	if err != nil {
		return nil, "", err
	}
	var refusal error
	if fetch && (!f.Offline || record.Commit == "") {
		refusal = f.check(ctx, record)
		if ctx.Err() != nil {
			return nil, "", ctx.Err()
		}
	}
	manifest, revision, err := f.Manifest(false)
	if err == nil && !isFolder(manifest.Tree) {
		err = fmt.Errorf("the files of commit %s have been deleted, and wait for the next fetch", revision)
	}
	if err != nil {
		return nil, "", cmp.Or(refusal, err)
	}
	return manifest, revision, refusal
}

// start remembers the terms before anything is fetched, so that a refusal
// cannot make a later run forget them.
func (f *Follower) start() (state.Following, error) {
	record, err := f.record()
	if err != nil || f.started && record.URL != "" {
		return record, err
	}
	record.URL, record.Terms = f.URL, state.Terms{
		Ref: cmp.Or(f.Terms.Ref, record.Ref), Path: cmp.Or(f.Terms.Path, record.Path),
		Signers: cmp.Or(f.Terms.Signers, record.Signers),
	}
	err = f.store().SaveFollowing(record)
	f.started = err == nil
	return record, err
}

// check looks at the remote, and records what came of it.
func (f *Follower) check(ctx context.Context, before state.Following) error {
	after, refusal := f.advance(ctx, before)
	after.Problem = ""
	if refusal != nil {
		after.Problem = refusal.Error()
	} else {
		f.AcceptRewrite = false
	}
	if after == before || ctx.Err() != nil {
		return refusal
	}
	if err := f.store().SaveFollowing(after); err != nil {
		return errors.Join(refusal, err)
	}
	f.prune(before, after)
	// A commit can move a pin and change no output, so that no apply collects the old download.
	commit.Collect(f.Host, time.Now())
	if after.Commit != before.Commit {
		f.rewritten = ""
	}
	return refusal
}

func (f *Follower) advance(ctx context.Context, record state.Following) (state.Following, error) {
	const notFetched = "nothing new was fetched, so the current state stays: %w"
	if err := policy.MayFetch(target.Followed(f.Host, f.URL), f.URL); err != nil {
		return record, fmt.Errorf(notFetched, err)
	}
	sources := &source.Store{Host: f.Host, Offline: f.Offline, Progress: f.Progress, GitCache: f.cache()}
	defer sources.Close()
	tip, err := sources.Latest(ctx, source.GitRequest{URL: f.URL, Ref: record.Ref})
	if err != nil && record.Commit == "" {
		return record, fmt.Errorf("%w\nIf the URL is wrong, stop watch and run loadout destroy --from %s", err, f.URL)
	} else if err != nil {
		return record, fmt.Errorf(notFetched, err)
	}
	// A tip that is refused is checked again each time, so its pack is worth keeping.
	sources.KeepOnly(tip.Commit)
	manifest, err := f.at(tip.Commit, record.Terms)
	if err != nil || tip.Commit == record.Commit && record.Terms == record.Under && isFolder(manifest.Tree) {
		return record, err
	}
	signedBy, err := f.admit(ctx, sources, record, tip.Commit, manifest)
	if err != nil {
		return record, fmt.Errorf("commit %s is not accepted, so the current state stays: %w", Short(tip.Commit), err)
	}
	record.Commit, record.Under, record.SignedBy = tip.Commit, record.Terms, signedBy
	return record, nil
}

// admit puts a commit through every check. Nothing of it is unpacked before its
// signature has passed.
func (f *Follower) admit(
	ctx context.Context, sources *source.Store, record state.Following, commit string, manifest *target.Target,
) (signedBy string, err error) {
	snapshot, _, err := sources.Git(ctx, source.GitRequest{URL: f.URL, Commit: commit})
	if err != nil {
		return "", err
	}
	if signedBy, err = verify(snapshot, record.Signers); err != nil {
		return "", err
	}
	if err := f.descends(ctx, sources, snapshot, record.Commit); err != nil {
		return "", err
	}
	return signedBy, place(ctx, snapshot, record.Path, manifest)
}

func verify(snapshot *source.Snapshot, signers string) (signedBy string, err error) {
	if signers == "" {
		return "", nil
	}
	keys, err := sign.ParseKeys(signers)
	if err != nil {
		return "", err
	}
	signed, armored, err := snapshot.Signature()
	if err != nil {
		return "", err
	}
	if armored == nil {
		return "", errors.New("it is not signed; push a commit made by git commit -S, " +
			"with gpg.format=ssh and a key that --signer named")
	}
	key, err := sign.Verify(signed, armored, sign.Git, keys)
	if err != nil {
		return "", fmt.Errorf("its signature fails: %w", err)
	}
	return key.String(), nil
}

func (f *Follower) descends(ctx context.Context, sources *source.Store, tip *source.Snapshot, accepted string) error {
	if accepted == "" || f.AcceptRewrite {
		return nil
	}
	if tip.Commit != f.rewritten {
		if descends, err := sources.Descends(ctx, f.URL, tip, accepted); err != nil || descends {
			return err
		}
		f.rewritten = tip.Commit
	}
	return fmt.Errorf("the history was rewritten: it does not descend from %s. "+
		"If that was meant, run loadout watch --from %s --accept-rewrite", Short(accepted), f.URL)
}
