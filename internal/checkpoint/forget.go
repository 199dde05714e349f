package checkpoint

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/zettcode/zettcode/internal/snapshot"
)

// Forget deletes a session's checkpoints, and every content that only they held.
func (m *Manager) Forget(session string) error {
	ctx := context.Background()
	w, err := m.lock(ctx)
	if err != nil {
		return err
	}
	gone, err := m.dropJournal(ctx, w, session)
	m.unlock()
	if err != nil || gone == nil {
		return err
	}
	return w.shared().collect(ctx, m.limits, time.Now(), gone)
}

// dropJournal returns nil if the session has none.
func (m *Manager) dropJournal(ctx context.Context, w *workspace, session string) (*forgotten, error) {
	_ = m.recoverInterrupted(ctx, w) // or a later recovery would write the journal anew
	delete(m.turns, session)
	m.spans = nil
	records, err := readJournal(w.journal(session))
	if err = errors.Join(err, os.RemoveAll(w.journal(session))); err != nil || records == nil {
		return nil, err
	}
	gone := &forgotten{w, newNeeds()}
	for _, r := range records {
		for state := range r.states() {
			gone.held.keep(w.shared().store(), state)
		}
	}
	// A closed manager's snapshot only saves time.
	saved := snapshot.Load(w.path("index"))
	defer saved.Close()
	for file := range saved.Files.All() {
		if gone.has(file.ID) {
			err = os.RemoveAll(w.path("index"))
			break
		}
	}
	if len(w.list("sessions", journalSuffix)) == 0 {
		w.evict(time.Now(), false)
	}
	return gone, err
}

// forgotten is what the checkpoints of a deleted session held. A nil one holds nothing.
type forgotten struct {
	from *workspace
	held needs
}

func (f *forgotten) has(id snapshot.ID) bool { return f != nil && f.held.has(id) }

// isStale reports whether a running manager's snapshot has one of the contents, although the workspace no longer does.
func (f *forgotten) isStale(s storage, file snapshot.File) bool {
	if !f.has(file.ID) || s != f.from.storage {
		return false
	}
	now, _ := f.from.source.Look(filepath.Join(f.from.root, file.Path))
	return now.ID != file.ID
}

// Copy gives a fork the checkpoints of the session that it came from.
func (m *Manager) Copy(from, to string) error {
	w, err := m.lock(context.Background())
	if err != nil {
		return err
	}
	defer m.unlock()
	data, err := os.ReadFile(w.journal(from))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return snapshot.WriteFile(w.journal(to), data)
}
