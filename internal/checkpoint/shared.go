package checkpoint

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/zettcode/zettcode/internal/snapshot"
)

// sharedDir is [Options.Dir]: what all workspaces share, and the storage of each. The package comment has its layout.
type sharedDir string

func (d sharedDir) path(name string) string { return filepath.Join(string(d), name) }

func (d sharedDir) store() snapshot.Store { return snapshot.Store(d.path("store")) }

func (d sharedDir) mirror(key string) snapshot.Mirror {
	return snapshot.Mirror(filepath.Join(d.path(mirrorsDir), key))
}

const lockPoll = 2 * time.Millisecond

// share keeps contents from being freed, so that one can be stored, or found stored, before a journal or an index names it.
func (d sharedDir) share(ctx context.Context) (release func(), err error) {
	lock := flock.New(d.path("store.lock"))
	// Without the directory there is nothing to free, and other failures come back when something is stored.
	if _, err := lock.TryRLockContext(ctx, lockPoll); err != nil && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return func() { _ = lock.Close() }, nil
}

// exclude waits until nobody uses the contents.
func (d sharedDir) exclude(ctx context.Context) (release func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	lock := flock.New(d.path("store.lock"))
	if _, err := lock.TryLockContext(ctx, lockPoll); errors.Is(err, context.DeadlineExceeded) {
		return nil, errors.New("another zettcode is still taking a snapshot, so stored contents stay until the next pruning")
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}
