package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/zettcode/zettcode/internal/chans"
	"github.com/zettcode/zettcode/internal/snapshot"
)

const (
	noteTooSlow = "A command ran before the first snapshot was ready, so its changes are not covered."
	noteJob     = "A command went on as a job. If it outlasted its turn, what it changed after that is not covered."
	noteFailed  = "A checkpoint failed, so some changes are not covered."
)

// baseline is a manager's first snapshot, which is taken without the manager's lock. The survey finds what there
// is and borrows what git has. The rest is copied only when a command is about to run.
type baseline struct {
	survey, copy stage
	// want starts the copy.
	want func()
}

// stage is work in the background. Its outcome is set before done is closed.
type stage struct {
	done chan struct{}
	err  error
	at   time.Time
}

func (s *stage) finish(err error) {
	s.err, s.at = err, time.Now()
	close(s.done)
}

func (s *stage) isDone() bool { return chans.IsClosed(s.done) }

func (s *stage) wait(ctx context.Context) error {
	select {
	case <-s.done:
		return s.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Warm prepares for a turn in the background, while the model thinks. It waits a moment first, so that a short run never pays for it.
func (m *Manager) Warm() {
	m.spawnAfter(m.limits.warmDelay, func() {
		w, err := m.workspace()
		if err != nil || !m.startBaseline(w, true).copy.isDone() {
			return
		}
		if _, err := m.lock(m.lifetime); err == nil {
			defer m.unlock()
			// In a larger workspace the turn's first command would have to wait for it.
			const auditUpTo = 100_000
			if m.current.Files.Len() <= auditUpTo {
				m.audit(m.lifetime, w)
			}
			m.refresh(m.lifetime, snapshot.Options{Survey: true})
		}
	})
}

// Uncovered says why the changes of commands cannot be undone, or returns "". It waits for no more than a command would.
func (m *Manager) Uncovered(ctx context.Context) string {
	w, err := m.workspace()
	if err == nil {
		base := m.startBaseline(w, false)
		err = base.survey.wait(ctx)
		if base.copy.isDone() {
			err = base.copy.err
		}
	}
	switch {
	case err == nil:
		return ""
	case errors.Is(err, snapshot.ErrTooLarge):
		return "the workspace has " + m.limits.describe()
	}
	return err.Error()
}

// startBaseline returns the running or finished baseline, and starts one if need be. One that
// failed is tried again after a while; in a workspace that is too large, only between turns.
func (m *Manager) startBaseline(w *workspace, betweenTurns bool) *baseline {
	const retryAfter = 3 * time.Minute
	m.mu.Lock()
	defer m.mu.Unlock()
	if base := m.baseline; base != nil {
		failed := base.copy.isDone() && base.copy.err != nil
		if !failed || time.Since(base.copy.at) < retryAfter || !betweenTurns && errors.Is(base.copy.err, snapshot.ErrTooLarge) {
			return base
		}
	}
	wanted := make(chan struct{})
	base := &baseline{stage{done: make(chan struct{})}, stage{done: make(chan struct{})}, sync.OnceFunc(func() { close(wanted) })}
	m.baseline = base
	if m.closed {
		base.survey.finish(errClosed)
		base.copy.finish(errClosed)
	} else {
		m.background.Go(func() { base.copy.finish(m.takeBaseline(w, base, wanted)) })
	}
	return base
}

func (m *Manager) takeBaseline(w *workspace, base *baseline, wanted <-chan struct{}) error {
	scanner := m.newScanner(w, w.repository())
	scanner.WatchFrom, scanner.MaxWatched = m.limits.watchFrom, m.limits.watched
	now, err := m.survey(w, scanner)
	base.survey.finish(err)
	if err == nil {
		select {
		case <-wanted:
		case <-m.lifetime.Done():
		}
		err = m.lifetime.Err()
	}
	// The command's own scan follows, and can copy a little. Without a watcher, each scan looks at every file.
	if err == nil && !now.IsNearlyComplete() {
		now, err = m.scanAndSave(w, scanner, now, snapshot.Options{Hold: true})
	}
	if err == nil {
		err = m.whileLeased(scanner.Index, func() error {
			m.current, m.scanner = now, scanner
			return nil
		})
	}
	if err != nil {
		scanner.Close()
	}
	return err
}

func (m *Manager) survey(w *workspace, scanner *snapshot.Scanner) (now snapshot.Snapshot, err error) {
	if scanner.Index, err = m.leasedIndex(w); err != nil {
		return now, err
	}
	now, err = m.scanAndSave(w, scanner, now, snapshot.Options{Survey: true})
	if err == nil && now.Pending() > m.limits.bytes {
		err = snapshot.ErrTooLarge
	}
	return now, err
}

// leasedIndex takes the lock to get the index of the manager's lease.
func (m *Manager) leasedIndex(w *workspace) (*snapshot.Index, error) {
	if _, err := m.lock(m.lifetime); err != nil {
		return nil, err
	}
	defer m.unlock()
	if err := m.ensureLease(m.lifetime, w); err != nil {
		return nil, err
	}
	return m.lease.index, nil
}

// scanAndSave takes one stage of the baseline. A copy that is cut short is saved too, for the next one to go on from.
func (m *Manager) scanAndSave(w *workspace, scanner *snapshot.Scanner, old snapshot.Snapshot, opts snapshot.Options) (snapshot.Snapshot, error) {
	release, err := w.shared().share(m.lifetime)
	if err != nil {
		return old, err
	}
	defer release()
	if opts.Survey {
		// The repository's objects are always linked anew, in case the mirror has lost some.
		old = snapshot.Snapshot{Files: w.newestSnapshot().Files}
		defer old.Close()
		if err := w.useMirror(scanner.Repo); err != nil {
			return old, err
		}
	}
	now, err := scanner.Scan(m.lifetime, old, opts)
	if err != nil && now == old {
		return old, err
	}
	return now, cmp.Or(err, m.whileLeased(scanner.Index, func() error { return scanner.Index.Save(now) }))
}

// whileLeased does work under m.busy, unless the lease of the index has ended.
func (m *Manager) whileLeased(index *snapshot.Index, work func() error) error {
	m.busy <- struct{}{}
	defer func() { <-m.busy }()
	if m.lease == nil || m.lease.index != index {
		return errors.New("the checkpoints' directory cannot be written")
	}
	return work()
}

// awaitBaseline returns a note for the journal if commands cannot be covered now, and an error if the user must be told.
func (m *Manager) awaitBaseline(ctx context.Context, w *workspace, scope Scope) (note string, err error) {
	m.resetIfLost(ctx)
	base := m.startBaseline(w, false)
	base.want()
	// A job is running already, so waiting would save nothing.
	if scope.Until != nil && !base.copy.isDone() {
		return noteTooSlow, errors.New("the first snapshot of the workspace is not ready yet, so this command cannot be undone")
	}
	if err := base.copy.wait(ctx); err != nil {
		return m.describeScanError(err)
	}
	return "", nil
}

// resetIfLost forgets a snapshot whose index is deleted or damaged, since its contents may be gone too. A command
// that is running has no other to be compared with.
func (m *Manager) resetIfLost(ctx context.Context) {
	if _, err := m.lock(ctx); err != nil {
		return
	}
	defer m.unlock()
	if m.scanner != nil && !hasCommands(m.batches) && (m.current.Err() != nil || m.scanner.Index.IsLost()) {
		m.resetBaseline()
	}
}

// describeScanError turns the failure of a scan into a note and an error.
func (m *Manager) describeScanError(err error) (string, error) {
	if !errors.Is(err, snapshot.ErrTooLarge) {
		return noteFailed, err
	}
	size := m.limits.describe()
	note := "The workspace has " + size + ", so only the file tools' changes are covered."
	if m.saidTooLarge.Swap(true) {
		return note, nil
	}
	return note, fmt.Errorf("commands cannot be undone: the workspace has %s; ignore some, or work in a subdirectory", size)
}

func (l limits) describe() string {
	return fmt.Sprintf("over %d files (%d where the system can watch them) or %d MB that git neither ignores nor has", l.entries, l.watched, l.bytes>>20)
}

// resetBaseline forgets the snapshot after a failure. The next command takes a new one.
func (m *Manager) resetBaseline() {
	if m.scanner != nil {
		m.scanner.Close()
		m.scanner.Index.Close()
		m.mu.Lock()
		m.baseline = nil
		m.mu.Unlock()
	}
	m.current, m.scanner, m.spans = snapshot.Snapshot{}, nil, nil
	for _, b := range m.batches {
		b.Commands = false
	}
	if m.lease != nil && m.lease.isDeleted() {
		m.lease.release()
		m.lease = nil
	}
}
