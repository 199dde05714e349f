// Package filelock is a lock between processes that the system frees when its
// holder dies, and whose file goes away when it is released.
package filelock

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// ErrHeld means that someone else holds the lock.
var ErrHeld = errors.New("the lock is held")

// Lock is a held lock.
type Lock struct{ file *flock.Flock }

// Try takes the lock at path, or returns [ErrHeld].
func Try(path string) (*Lock, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	for {
		file := flock.New(path)
		locked, err := file.TryLock()
		if err != nil {
			return nil, err
		}
		if !locked {
			return nil, ErrHeld
		}
		// The last holder may have removed the file between our open and our lock.
		held, _ := file.Stat()
		if named, _ := os.Stat(path); os.SameFile(held, named) {
			return &Lock{file}, nil
		}
		_ = file.Unlock()
	}
}

// Wait takes the lock at path as soon as it is free.
func Wait(ctx context.Context, path string) (*Lock, error) {
	for {
		lock, err := Try(path)
		if !errors.Is(err, ErrHeld) {
			return lock, err
		}
		select {
		case <-ctx.Done():
			return nil, err
		case <-time.After(2 * time.Millisecond):
		}
	}
}

// Release frees the lock.
func (l *Lock) Release() {
	// Windows refuses to remove an open file. It stays, which does no harm.
	_ = os.Remove(l.file.Path())
	_ = l.file.Unlock()
}
