package zettcode

import (
	"context"
	"io"
	"iter"

	"github.com/zettcode/zettcode/actors"
	"github.com/zettcode/zettcode/internal/export"
	"github.com/zettcode/zettcode/messages"
)

// Session is one conversation. It has one run at a time, and is stored from its first message.
type Session struct {
	client *Client
	actor  *actors.Session
}

// Session returns the current session.
func (c *Client) Session() *Session {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.session
}

// UseSession makes one of the client's sessions the current one. The one before stays open.
func (c *Client) UseSession(session *Session) error {
	return c.change(func() error {
		if session == nil || session.client != c {
			return &ConfigError{Message: "The session is not one of this client's. Get it from NewSession or OpenSession"}
		}
		c.session = session
		return nil
	})
}

// NewSession starts another session, beside the current one.
func (c *Client) NewSession() (*Session, error) {
	return c.wrap(c.workspace.NewSession())
}

// OpenSession opens the stored session whose id has this unique prefix, beside
// the current one. It is locked for other clients until it is closed, and goes on in this client's workspace.
func (c *Client) OpenSession(ctx context.Context, id string) (*Session, error) {
	info, err := c.archive.findOwn(ctx, id)
	if err != nil {
		return nil, c.explain(err)
	}
	return c.wrap(c.workspace.OpenSession(ctx, info.ID))
}

func (c *Client) wrap(actor *actors.Session, err error) (*Session, error) {
	if err != nil {
		return nil, c.explain(err)
	}
	return &Session{c, actor}, nil
}

// explain prefers ErrClosed to the error by which a call noticed it.
func (c *Client) explain(err error) error {
	if closed := c.check(); err != nil && closed != nil {
		return closed
	}
	return err
}

// Sessions lists or searches stored sessions, the latest first.
func (c *Client) Sessions(ctx context.Context, filter SessionFilter) ([]messages.SessionInfo, error) {
	return c.archive.Sessions(ctx, filter)
}

// DeleteSession removes a stored session. One that this client has open is closed first.
func (c *Client) DeleteSession(ctx context.Context, id string) error {
	info, err := c.archive.findOwn(ctx, id)
	if err != nil {
		return c.explain(err)
	}
	if open, _ := c.workspace.Session(info.ID); open != nil {
		open.Close()
	}
	return c.archive.Delete(ctx, info.ID)
}

// check returns ErrClosed once the session or its client is closed.
func (s *Session) check() error { return s.client.explain(s.actor.Err()) }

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

// Events yields the stored past as the events that it once was, then
// [messages.Replayed], then live events, until ctx ends or the session closes.
// A slow reader never holds up the agent: its deltas are merged.
func (s *Session) Events(ctx context.Context) iter.Seq2[Event, error] { return s.actor.Events(ctx) }

// History returns every stored message, also those that a summary has replaced.
// The results of one reply are in the order in which they finished. Do not change the messages.
func (s *Session) History(ctx context.Context) ([]*messages.Message, error) {
	_, history, err := s.actor.History(ctx)
	return history, s.client.explain(err)
}

// Context says what would fill the window of the next request.
func (s *Session) Context(ctx context.Context) (messages.ContextBreakdown, error) {
	setup, err := s.client.setup(s.actor, everything)
	if err != nil {
		return messages.ContextBreakdown{}, err
	}
	breakdown, err := s.actor.Context(ctx, setup)
	return breakdown, s.client.explain(err)
}

// Rename gives the session a title, which no generated one replaces.
func (s *Session) Rename(title string) error {
	title, err := checkTitle(title)
	if err != nil {
		return err
	}
	return s.client.explain(s.actor.Rename(title))
}

// Fork opens a copy of the session as it is stored now.
func (s *Session) Fork(ctx context.Context) (*Session, error) {
	info, history, err := s.actor.History(ctx)
	if err != nil {
		return nil, s.client.explain(err)
	}
	if len(history) == 0 {
		return s.client.NewSession()
	}
	if info, err = s.client.archive.copy(ctx, info, history); err != nil {
		return nil, err
	}
	return s.client.OpenSession(ctx, info.ID)
}

// Export writes the conversation, without its asides.
func (s *Session) Export(ctx context.Context, w io.Writer, format ExportFormat) error {
	info, history, err := s.actor.History(ctx)
	if err != nil {
		return s.client.explain(err)
	}
	return export.Write(w, format, info, history)
}

// Jobs lists the commands that were started in the background. They end with the client.
func (s *Session) Jobs() ([]messages.Job, error) {
	jobs, err := s.actor.Jobs()
	return jobs, s.client.explain(err)
}

// KillJob ends a background command.
func (s *Session) KillJob(id int) error { return s.client.explain(s.actor.KillJob(id)) }

// Close cancels the session's run and frees its lock. It can be repeated.
func (s *Session) Close() { s.actor.Close() }
