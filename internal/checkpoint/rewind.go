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
func (k *Manager) Preview(ctx context.Context, session string, turn int) (messages.FileRewind, error) {
	return k.travel(ctx, record{Kind: kindRewind, turnID: turnID{session, turn}}, false)
}

// Rewind takes back what the session did to files from a turn on, except where others changed them too.
func (k *Manager) Rewind(ctx context.Context, session string, turn int) (messages.FileRewind, error) {
	return k.travel(ctx, record{Kind: kindRewind, turnID: turnID{session, turn}}, true)
}

// PreviewRedo returns what [Manager.Redo] would do.
func (k *Manager) PreviewRedo(ctx context.Context, session string) (messages.FileRewind, error) {
	return k.travel(ctx, record{Kind: kindRedo, turnID: turnID{Session: session}}, false)
}

// Redo takes back the last rewind that is still in effect, even one that changed no file.
func (k *Manager) Redo(ctx context.Context, session string) (messages.FileRewind, error) {
	return k.travel(ctx, record{Kind: kindRedo, turnID: turnID{Session: session}}, true)
}

// withHistory calls use inside the gate, with all that is known of the session.
func (k *Manager) withHistory(ctx context.Context, session string, use func(*home, history) error) error {
	h, err := k.enter(ctx)
	if err != nil {
		return err
	}
	defer k.leave()
	if err := errors.Join(k.report(), k.recoverCutOff(ctx, h)); err != nil {
		return err
	}
	records, err := readJournal(h.journal(session))
	if err != nil {
		return fmt.Errorf("read the checkpoints: %w", err)
	}
	return use(h, replay(records))
}

// travel plans the rewind or redo r, and if asked carries it out and records it.
func (k *Manager) travel(ctx context.Context, r record, act bool) (result messages.FileRewind, err error) {
	err = k.withHistory(ctx, r.Session, func(h *home, past history) error {
		records := past.since(r.Turn)
		if r.Kind == kindRedo {
			if len(past.rewinds) == 0 {
				return ErrNoRedo
			}
			records = []record{past.rewinds[len(past.rewinds)-1].record}
		}
		if act {
			if err := k.sit(ctx, h); err != nil {
				return err
			}
		}
		p := newPlan(h, records)
		defer p.contents.Close()
		// Once files change, stopping halfway would be worse than going on.
		err := p.check(ctx, act)
		if err == nil && act {
			r.From, k.scanned = time.Now().UnixNano(), time.Time{}
			r.Changes = p.carryOut(context.WithoutCancel(ctx))
			r.To = time.Now().UnixNano()
			if err = h.append(r); err != nil {
				err = fmt.Errorf("the files are put back, but that cannot be redone: %w", err)
			}
		} else if err != nil {
			return err
		}
		result = p.result()
		result.Notes = k.notes(h, records, p)
		return err
	})
	return result, err
}
