package checkpoint

import (
	"context"
	"errors"
	"fmt"

	"github.com/zettcode/zettcode/messages"
)

// ErrNoRedo means that no rewind is left to take back.
var ErrNoRedo = errors.New("there is no rewind to redo")

// Rewind takes back what the session did to files from a turn on, except where others changed them too.
func (m *Manager) Rewind(ctx context.Context, session string, turn int, choice Choice) (messages.FileRewind, error) {
	return m.restore(ctx, record{Kind: kindRewind, turnID: turnID{session, turn}}, choice)
}

// Redo takes back the last rewind that is still in effect. One that changed no file counts too, unless
// the redo is late, that is, the conversation has gone on since. Then it becomes part of lateTurn, which is otherwise 0.
func (m *Manager) Redo(ctx context.Context, session string, lateTurn int, choice Choice) (messages.FileRewind, error) {
	return m.restore(ctx, record{Kind: kindRedo, turnID: turnID{session, lateTurn}, Late: lateTurn != 0}, choice)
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
	if len(m.spans) > 0 {
		m.audit(ctx, w)
	}
	records, err := readJournal(w.journal(session))
	if err != nil {
		return fmt.Errorf("read the checkpoints: %w", err)
	}
	return use(w, replay(records))
}

// restore plans the rewind or redo r. Unless it is a preview, it also journals r and changes the files.
func (m *Manager) restore(ctx context.Context, r record, choice Choice) (result messages.FileRewind, err error) {
	err = m.withTimeline(ctx, r.Session, func(w *workspace, past timeline) error {
		records := past.since(r.Turn)
		if r.Kind == kindRedo {
			i := past.nextRedo(r.Late)
			if i < 0 {
				return ErrNoRedo
			}
			records = []record{past.rewinds[i].record}
		}
		if !choice.Preview {
			if err := m.ensureLease(ctx, w); err != nil {
				return err
			}
		}
		p := newPlan(w, records, choice)
		defer p.contents.Close()
		if err := p.check(ctx); err != nil {
			return err
		}
		if !choice.Preview {
			if err := p.carryOut(ctx, r); err != nil {
				return err
			}
		}
		result = p.result()
		result.Notes = m.notes(w, records, p)
		if r.Kind == kindRewind && len(p.left(r.Kind)) > 0 {
			result.Notes = append(result.Notes, "To try again once the cause is gone, redo this rewind and make it anew.")
		}
		return nil
	})
	return result, err
}
