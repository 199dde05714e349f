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

// baseline is a manager's baseline, which may have to copy every file. It is taken without the manager's lock.
type baseline struct {
	done chan struct{}
	// The rest is set before done is closed.
	err error
	at  time.Time
}

// Warm starts the baseline in the background. It waits a moment first, so that a short run never pays for it.
func (m *Manager) Warm() {
	m.spawnAfter(m.limits.warmDelay, func() {
		if w, err := m.workspace(); err == nil {
			m.startBaseline(w)
		}
	})
}

// startBaseline returns the running or finished baseline, and starts one if need be. It returns nil outside a git repository.
func (m *Manager) startBaseline(w *workspace) *baseline {
	const retryAfter = 3 * time.Minute
	m.mu.Lock()
	defer m.mu.Unlock()
	if base := m.baseline; base != nil && (!base.isDone() || base.err == nil || time.Since(base.at) < retryAfter) {
		return base
	}
	if m.closed || gitrepo.Top(w.root) == "" {
		return nil
	}
	base := &baseline{done: make(chan struct{})}
	m.baseline = base
	m.background.Go(func() {
		base.err = m.takeBaseline(w)
		base.at = time.Now()
		close(base.done)
	})
	return base
}

func (base *baseline) isDone() bool {
	select {
	case <-base.done:
		return true
	default:
		return false
	}
}

func (m *Manager) takeBaseline(w *workspace) error {
	if _, err := m.lock(m.lifetime); err != nil {
		return err
	}
	err := m.ensureLease(m.lifetime, w)
	m.unlock()
	if err != nil {
		return err
	}
	scanner := m.newScanner(w)
	tree, err := scanner.Scan(m.lifetime, w.newestTree())
	if err != nil {
		return err
	}
	m.busy <- struct{}{}
	defer m.unlock()
	if m.lease == nil {
		return errors.New("the checkpoints' directory cannot be written")
	}
	if err = tree.Save(m.lease.index()); err == nil {
		m.tree, m.scanner = tree, scanner
	}
	return err
}

// awaitBaseline returns a note for the journal if commands cannot be covered now, and an error if the user must be told.
func (m *Manager) awaitBaseline(ctx context.Context, w *workspace) (note string, err error) {
	base := m.startBaseline(w)
	if base == nil {
		return noteNoRepository, nil
	}
	if !base.isDone() {
		select {
		case <-base.done:
		case <-ctx.Done():
			return noteTooSlow, ctx.Err()
		case <-time.After(m.limits.baselineTimeout):
			return noteTooSlow, errors.New("the first snapshot of the workspace is not ready yet, so this command cannot be undone")
		}
	}
	if base.err == nil {
		return "", nil
	}
	return m.describeScanError(base.err)
}

// describeScanError turns the failure of a scan into a note and an error.
func (m *Manager) describeScanError(err error) (string, error) {
	if !errors.Is(err, snapshot.ErrTooLarge) {
		return noteFailed, err
	}
	size := fmt.Sprintf("over %d files or %d MB that git does not ignore", m.limits.entries, m.limits.bytes>>20)
	return "The workspace has " + size + ", so only the file tools' changes are covered.",
		fmt.Errorf("commands cannot be undone: the workspace has %s; ignore some, or work in a subdirectory", size)
}

// resetBaseline forgets the snapshot after a failure. The next command takes a new one.
func (m *Manager) resetBaseline() {
	if m.tree != nil {
		m.mu.Lock()
		m.baseline = nil
		m.mu.Unlock()
	}
	m.tree = nil
	for _, b := range m.batches {
		b.Commands = false
	}
	if m.lease != nil && m.lease.isDeleted() {
		m.lease.release()
		m.lease = nil
	}
}
