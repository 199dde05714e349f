package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zettcode/zettcode/internal/gitrepo"
	"github.com/zettcode/zettcode/internal/snapshot"
)

const (
	noteNoRepository = "The workspace is not in a git repository, so only the file tools' changes are covered, not those of commands."
	noteTooSlow      = "A command ran before the first snapshot was ready, so its changes are not covered."
	noteFailed       = "A checkpoint failed, so some changes are not covered."
)

// firstSnapshot is the one scan that may have to copy everything. It runs outside the gate.
type firstSnapshot struct {
	done chan struct{}
	// The rest is set before done is closed.
	err error
	at  time.Time
}

// Warm starts the first snapshot in the background, after a moment that a short run does not outlast.
func (k *Manager) Warm() {
	k.later(k.limits.warmDelay, func() {
		if h, err := k.home(); err == nil {
			k.startFirst(h)
		}
	})
}

// startFirst returns nil outside a git repository.
func (k *Manager) startFirst(h *home) *firstSnapshot {
	const retryAfter = 3 * time.Minute
	k.mu.Lock()
	defer k.mu.Unlock()
	if f := k.first; f != nil && (!f.over() || f.err == nil || time.Since(f.at) < retryAfter) {
		return f
	}
	if k.closed || gitrepo.Top(h.workspace) == "" {
		return nil
	}
	f := &firstSnapshot{done: make(chan struct{})}
	k.first = f
	k.background.Go(func() {
		f.err = k.takeFirst(h)
		f.at = time.Now()
		close(f.done)
	})
	return f
}

func (f *firstSnapshot) over() bool {
	select {
	case <-f.done:
		return true
	default:
		return false
	}
}

func (k *Manager) takeFirst(h *home) error {
	if _, err := k.enter(k.life); err != nil {
		return err
	}
	err := k.sit(k.life, h)
	if k.leave(); err != nil {
		return err
	}
	scanner := k.newScanner(h)
	tree, err := scanner.Scan(k.life, h.newestTree())
	if err != nil {
		return err
	}
	k.gate <- struct{}{}
	defer k.leave()
	if k.seat == nil {
		return errors.New("the checkpoints' directory cannot be written")
	}
	if err = tree.Save(k.seat.index()); err == nil {
		k.tree, k.scanner = tree, scanner
	}
	return err
}

// awaitFirst returns a note if commands cannot be covered now, and with it an error if the user should hear of that.
func (k *Manager) awaitFirst(ctx context.Context, h *home) (note string, err error) {
	f := k.startFirst(h)
	if f == nil {
		return noteNoRepository, nil
	}
	if !f.over() {
		select {
		case <-f.done:
		case <-ctx.Done():
			return noteTooSlow, ctx.Err()
		case <-time.After(k.limits.firstWait):
			return noteTooSlow, errors.New("the first snapshot of the workspace is not ready yet, so this command cannot be undone")
		}
	}
	if f.err == nil {
		return "", nil
	}
	return k.explain(f.err)
}

// explain turns the failure of a scan into a note and an error.
func (k *Manager) explain(err error) (string, error) {
	if !errors.Is(err, snapshot.ErrTooLarge) {
		return noteFailed, err
	}
	size := fmt.Sprintf("over %d files or %d MB that git does not ignore", k.limits.entries, k.limits.bytes>>20)
	return "The workspace has " + size + ", so only the file tools' changes are covered.",
		fmt.Errorf("commands cannot be undone: the workspace has %s; ignore some, or work in a subdirectory", size)
}

// startOver forgets the snapshot after a failure. The next command takes a new one.
func (k *Manager) startOver() {
	if k.tree != nil {
		k.mu.Lock()
		k.first = nil
		k.mu.Unlock()
	}
	k.tree = nil
	for _, b := range k.batches {
		b.Commands = false
	}
	if k.seat != nil && k.seat.lost() {
		k.seat.release()
		k.seat = nil
	}
}
