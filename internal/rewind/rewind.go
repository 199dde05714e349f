// Package rewind takes a session's files and conversation back to before a prompt, and forward again.
package rewind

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
	ErrNothingToRedo = errors.New("there is no rewind to undo: none was made, or it changed no file and the session has gone on since")
)

// Options are those of the SDK's RewindOptions.
type Options struct {
	Before                      int
	KeepFiles, KeepConversation bool
	Preview                     bool
	Keep, Force                 []string
}

// Session is a stored session. Nothing else may write to it during a rewind or a redo.
type Session struct {
	Info        messages.SessionInfo
	Store       *store.Store
	Checkpoints *checkpoint.Manager
}

// Turns returns the prompts that a rewind accepts, the oldest first.
func Turns(history []*messages.Message) []*messages.Message {
	return slices.DeleteFunc(slices.Clone(history), func(m *messages.Message) bool { return !m.IsRequest() || m.Kind != "" || m.Aside })
}

// Rewind returns the files, the conversation or both to before a prompt.
func (s Session) Rewind(ctx context.Context, options Options) (r messages.Rewind, err error) {
	history, err := s.Store.Messages(ctx, s.Info.ID, 1, s.Info.LastSeq+1)
	if err != nil {
		return r, err
	}
	for _, prompt := range Turns(history) {
		if options.Before == 0 || prompt.Seq == options.Before {
			r.Prompt = prompt
		}
	}
	if r.Prompt == nil || options.KeepFiles && options.KeepConversation {
		return r, ErrNothingToUndo
	}
	from, record := s.Info.LastSeq+1, store.Rewind{Files: !options.KeepFiles}
	if !options.KeepConversation {
		hidden := history[slices.Index(history, r.Prompt):]
		from, r.Messages, record.Hidden = r.Prompt.Seq, len(hidden), len(hidden)
		record.Replans = !s.Info.Plan && slices.ContainsFunc(hidden, func(m *messages.Message) bool { return m.AcceptsPlan })
	}
	if !options.KeepFiles {
		choice := checkpoint.Choice{Keep: options.Keep, Force: options.Force, Preview: options.Preview}
		r.FileRewind, err = s.Checkpoints.Rewind(ctx, s.Info.ID, r.Prompt.Seq, choice)
	}
	if err != nil || options.Preview {
		return r, err
	}
	// The files have changed, so the store must follow even after a cancel.
	return r, s.Store.Rewind(context.WithoutCancel(ctx), s.Info.ID, from, record)
}

// Redo undoes the last rewind. Once the session has gone on, it brings back only the files.
func (s Session) Redo(ctx context.Context, choice checkpoint.Choice) (r messages.Rewind, err error) {
	last, err := s.Store.LastRewind(ctx, s.Info.ID)
	if err != nil {
		return r, err
	}
	lateTurn := 0
	if last == nil {
		lateTurn = s.Info.LastSeq
	}
	if last == nil || last.Files {
		r.FileRewind, err = s.Checkpoints.Redo(ctx, s.Info.ID, lateTurn, choice)
	}
	switch noFiles := errors.Is(err, checkpoint.ErrNoRedo); {
	case last == nil && noFiles:
		return r, ErrNothingToRedo
	case err != nil && !noFiles:
		return r, err
	case last == nil:
		r.Notes = slices.Insert(r.Notes, 0, "These files were replaced earlier. They come back without their conversation.")
		return r, nil
	}
	r.Messages = last.Hidden
	if choice.Preview {
		return r, nil
	}
	return r, s.Store.Redo(context.WithoutCancel(ctx), last)
}
