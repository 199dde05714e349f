package zettcode

import (
	"context"
	"fmt"
	"io"
	"iter"

	"github.com/zettcode/zettcode/actors"
	"github.com/zettcode/zettcode/internal/agent"
	"github.com/zettcode/zettcode/internal/store"
	"github.com/zettcode/zettcode/internal/turn"
	"github.com/zettcode/zettcode/messages"
)

// Session is one conversation. It has one run at a time, and is stored from its first message.
type Session struct {
	client *Client
	actor  *actors.Session
}

// check returns ErrClosed once the session or its client is closed.
func (s *Session) check() error { return s.client.explain(s.actor.Err()) }

// Format prints the session's id and workspace for every verb, and so never a key.
func (s *Session) Format(f fmt.State, _ rune) {
	fmt.Fprintf(f, "Session(%q, workspace=%q)", s.ID(), s.client.archive.workspace)
}

// ID returns the session's id.
func (s *Session) ID() string { return s.actor.ID }

// Info describes the session.
func (s *Session) Info() (messages.SessionInfo, error) {
	info, _, err := s.actor.Info()
	return info, s.client.explain(err)
}

// Usage returns what the session has spent over its life.
func (s *Session) Usage() (messages.Usage, error) {
	_, usage, err := s.actor.Info()
	return usage, s.client.explain(err)
}

// UsageLedger is [Client.UsageLedger] with the Spending of this session alone, which is faster in a workspace with many.
func (s *Session) UsageLedger(ctx context.Context) (messages.Ledger, error) {
	if err := s.check(); err != nil {
		return messages.Ledger{}, err
	}
	archive := s.client.archive
	return archive.store.Ledger(ctx, store.UsageFilter{Workspace: archive.workspace, SpendingOf: s.ID()})
}

// Events yields the stored past as the events that it once was, then
// [messages.Replayed], then live events, until ctx ends or the session closes.
// A slow reader never holds up the agent: its deltas are merged. If more than 32 MB wait, it gets those and then [ErrReaderBehind].
// A reader can answer requests as that of [Session.Run] can.
func (s *Session) Events(ctx context.Context) iter.Seq2[Event, error] {
	return s.answerable(s.actor.Events(ctx))
}

// Follow is [Session.Events] for a reader that must miss nothing. If more than 32 MB wait for it,
// the session's run pauses before its next model call until the reader has caught up or left.
func (s *Session) Follow(ctx context.Context) iter.Seq2[Event, error] {
	return s.answerable(s.actor.Follow(ctx))
}

// History returns every stored message, also those that a summary has replaced.
// The results of one reply are in the order in which they finished. Do not change the messages.
func (s *Session) History(ctx context.Context) ([]*messages.Message, error) {
	_, history, err := s.actor.History(ctx)
	return history, s.client.explain(err)
}

// Context says what would fill the window of the next request.
func (s *Session) Context(ctx context.Context) (messages.ContextBreakdown, error) {
	request, err := s.client.builder.Request(s.actor, turn.Prompt, agent.Options{})
	if err != nil {
		return messages.ContextBreakdown{}, s.client.explain(err)
	}
	breakdown, err := s.actor.Context(ctx, request)
	return breakdown, s.client.explain(err)
}

// Rename gives the session a title, which no generated one replaces.
func (s *Session) Rename(title string) error {
	title, err := checkTitle(s.client.Redact(title))
	if err != nil {
		return err
	}
	return s.client.explain(s.actor.Rename(title))
}

// Fork opens a copy of the session as it is stored now, with its model, effort and level.
func (s *Session) Fork(ctx context.Context) (*Session, error) {
	info, history, err := s.actor.History(ctx)
	if err != nil {
		return nil, s.client.explain(err)
	}
	if len(history) > 0 {
		if info, err = s.client.archive.copy(ctx, info, history); err != nil {
			return nil, err
		}
	}
	return s.client.open(func(messages.Settings) (*actors.Session, error) {
		// Settings that were read before the copy would undo what the client has set since.
		own, err := s.Settings()
		switch {
		case err != nil:
			return nil, err
		case len(history) == 0:
			return s.client.workspace.NewSession(own)
		}
		return s.client.workspace.OpenSession(ctx, info.ID, own)
	})
}

// Export writes the conversation, without its asides.
func (s *Session) Export(ctx context.Context, w io.Writer, format ExportFormat) error {
	info, history, err := s.actor.History(ctx)
	if err != nil {
		return s.client.explain(err)
	}
	spent, err := s.Usage()
	if err != nil {
		return err
	}
	return s.client.archive.export(w, format, info, history, spent)
}

// Jobs is [Client.Jobs].
func (s *Session) Jobs() ([]messages.Job, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	return s.client.Jobs()
}

// KillJob is [Client.KillJob].
func (s *Session) KillJob(id int) error {
	if err := s.check(); err != nil {
		return err
	}
	return s.client.KillJob(id)
}

// Close cancels the session's run and frees its lock. It can be repeated.
func (s *Session) Close() { s.actor.Close() }
