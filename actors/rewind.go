package actors

import (
	"context"
	"errors"
	"slices"

	"github.com/zettcode/zettcode/internal/checkpoint"
	"github.com/zettcode/zettcode/internal/store"
	"github.com/zettcode/zettcode/messages"
)

// The errors of a rewind or a redo that has nowhere to go.
var (
	ErrNothingToUndo = errors.New("there is no such prompt to go back to")
	ErrNothingToRedo = errors.New("there is no rewind to undo: none was made, or the session has gone on since")
)

// RewindOptions says how far back to go, and with what.
type RewindOptions struct {
	// Before is the Seq of the prompt to go back to before. Zero means the latest.
	Before int
	// KeepFiles and KeepConversation leave that part as it is.
	KeepFiles, KeepConversation bool
	// Preview changes nothing.
	Preview bool
}

// Turns returns the prompts that a rewind can go back to before, the oldest first.
func (s *Session) Turns(ctx context.Context) ([]*messages.Message, error) {
	_, history, err := s.History(ctx)
	return turns(history), err
}

func turns(history []*messages.Message) []*messages.Message {
	return slices.DeleteFunc(slices.Clone(history), func(m *messages.Message) bool { return !m.IsRequest() || m.Kind != "" || m.Aside })
}

// Rewind returns the files, the conversation or both to before a prompt.
func (s *Session) Rewind(ctx context.Context, options RewindOptions) (messages.Rewind, error) {
	return s.rewriteHistory(ctx, options.Preview, func(j journal, checkpoints *checkpoint.Manager) (r messages.Rewind, err error) {
		history, err := j.history(ctx)
		if err != nil {
			return r, err
		}
		for _, prompt := range turns(history) {
			if options.Before == 0 || prompt.Seq == options.Before {
				r.Prompt = prompt
			}
		}
		if r.Prompt == nil || options.KeepFiles && options.KeepConversation {
			return r, ErrNothingToUndo
		}
		from, note := j.info.LastSeq+1, store.Rewind{Files: !options.KeepFiles}
		if !options.KeepConversation {
			hidden := history[slices.Index(history, r.Prompt):]
			from, r.Messages, note.Hidden = r.Prompt.Seq, len(hidden), len(hidden)
			note.Replans = !j.info.Plan && slices.ContainsFunc(hidden, func(m *messages.Message) bool { return m.AcceptsPlan })
		}
		switch {
		case options.KeepFiles:
		case options.Preview:
			r.FileRewind, err = checkpoints.Preview(ctx, s.ID, r.Prompt.Seq)
		default:
			r.FileRewind, err = checkpoints.Rewind(ctx, s.ID, r.Prompt.Seq)
		}
		if err != nil || options.Preview {
			return r, err
		}
		return r, j.file.store.Rewind(context.WithoutCancel(ctx), s.ID, from, note)
	})
}

// Redo undoes the last rewind.
func (s *Session) Redo(ctx context.Context, preview bool) (messages.Rewind, error) {
	return s.rewriteHistory(ctx, preview, func(j journal, checkpoints *checkpoint.Manager) (r messages.Rewind, err error) {
		last, err := j.file.store.LastRewind(ctx, s.ID)
		switch {
		case err != nil:
			return r, err
		case last == nil:
			return r, ErrNothingToRedo
		case !last.Files:
		case preview:
			r.FileRewind, err = checkpoints.PreviewRedo(ctx, s.ID)
		default:
			r.FileRewind, err = checkpoints.Redo(ctx, s.ID)
		}
		if r.Messages = last.Hidden; errors.Is(err, checkpoint.ErrNoRedo) {
			err = nil
		}
		if err != nil || preview {
			return r, err
		}
		return r, j.file.store.Redo(context.WithoutCancel(ctx), last)
	})
}

// Diff returns what the session has changed in files, since its start or only in its last turn.
func (s *Session) Diff(ctx context.Context, whole bool) (string, error) {
	prompts, err := s.Turns(ctx)
	if err != nil {
		return "", err
	}
	from := 0
	if !whole && len(prompts) > 0 {
		from = prompts[len(prompts)-1].Seq
	}
	diff, err := s.shared.checkpoints.Diff(ctx, s.ID, from)
	return s.shared.options.Secrets.Redact(diff), err
}

// alteration changes what is stored of a session, or says what it would change.
type alteration func(journal, *checkpoint.Manager) (messages.Rewind, error)

func (s *Session) rewriteHistory(ctx context.Context, preview bool, change alteration) (messages.Rewind, error) {
	if !preview {
		// Once begun, the caller must learn what was done.
		return ask(context.WithoutCancel(ctx), s.ref, func(r reply[messages.Rewind]) sessionMessage { return rewriteHistory{change, r} })
	}
	now, err := s.inspect(ctx)
	if err == nil && now.busy {
		err = ErrBusy
	}
	if err != nil {
		return messages.Rewind{}, err
	}
	return change(now.journal, s.shared.checkpoints)
}

// rewriteHistory holds all other messages while the store changes, and then rebuilds the session from it.
func (s *session) rewriteHistory(m rewriteHistory) {
	if s.run != nil {
		m.reply.fail(ErrBusy)
		return
	}
	before := *s.journal
	var done messages.Rewind
	var failure error
	s.reload(before.file, before.info, func() { done, failure = m.change(before, s.checkpoints) }, func() {
		if on := s.journal.info.Plan; on != before.info.Plan {
			s.publish(messages.PlanChanged{On: on})
		}
		if failure == nil && done.Messages > 0 {
			s.publish(messages.Rewound{})
			s.publish(s.recap()...)
		} else if len(done.Changed) > 0 {
			s.filesRewound = true
		}
		m.reply.send(done, failure)
	})
}
