package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zettcode/zettcode/messages"
)

// ErrNoRedo means that there was no rewind, or that the session has changed files since.
var ErrNoRedo = errors.New("there is no rewind to redo")

// Preview returns what [Manager.Rewind] would do.
func (m *Manager) Preview(ctx context.Context, session string, turn int) (messages.FileRewind, error) {
	return m.restore(ctx, record{Kind: kindRewind, turnID: turnID{session, turn}}, false)
}

// Rewind takes back what the session did to files from a turn on, except where others changed them too.
func (m *Manager) Rewind(ctx context.Context, session string, turn int) (messages.FileRewind, error) {
	return m.restore(ctx, record{Kind: kindRewind, turnID: turnID{session, turn}}, true)
}

// PreviewRedo returns what [Manager.Redo] would do.
func (m *Manager) PreviewRedo(ctx context.Context, session string) (messages.FileRewind, error) {
	return m.restore(ctx, record{Kind: kindRedo, turnID: turnID{Session: session}}, false)
}

// Redo takes back the last rewind that is still in effect, even one that changed no file.
func (m *Manager) Redo(ctx context.Context, session string) (messages.FileRewind, error) {
	return m.restore(ctx, record{Kind: kindRedo, turnID: turnID{Session: session}}, true)
}

// withTimeline calls use with the lock held and the session's journal replayed.
func (m *Manager) withTimeline(ctx context.Context, session string, use func(*workspace, timeline) error) error {
	w, err := m.lock(ctx)
	if err != nil {
		return err
	}
	defer m.unlock()
	if err := errors.Join(m.takeError(), m.recoverInterrupted(ctx, w)); err != nil {
		return err
	}
	records, err := readJournal(w.journal(session))
	if err != nil {
		return fmt.Errorf("read the checkpoints: %w", err)
	}
	return use(w, replay(records))
}

// restore plans the rewind or redo r. With apply, it also changes the files and journals r.
func (m *Manager) restore(ctx context.Context, r record, apply bool) (result messages.FileRewind, err error) {
	err = m.withTimeline(ctx, r.Session, func(w *workspace, past timeline) error {
		records := past.since(r.Turn)
		if r.Kind == kindRedo {
			if len(past.rewinds) == 0 {
				return ErrNoRedo
			}
			records = []record{past.rewinds[len(past.rewinds)-1].record}
		}
		if apply {
			if err := m.ensureLease(ctx, w); err != nil {
				return err
			}
		}
		p := newPlan(w, records)
		defer p.contents.Close()
		if err := p.check(ctx, apply); err != nil {
			return err
		}
		var err error
		if apply {
			r.From, m.scanned = time.Now().UnixNano(), time.Time{}
			// Once files change, stopping halfway would be worse than going on.
			r.Changes = p.apply(context.WithoutCancel(ctx))
			r.To = time.Now().UnixNano()
			if err = w.append(r); err != nil {
				err = fmt.Errorf("the files are put back, but that cannot be redone: %w", err)
			}
		}
		result = p.result()
		result.Notes = m.notes(w, records, p)
		return err
	})
	return result, err
}
