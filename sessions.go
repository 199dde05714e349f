package zettcode

import (
	"context"

	"github.com/zettcode/zettcode/actors"
	"github.com/zettcode/zettcode/messages"
)

// Session returns the current session.
func (c *Client) Session() *Session { return c.current.Load() }

// UseSession makes one of the client's sessions the current one. The one before stays open.
func (c *Client) UseSession(session *Session) error {
	if err := c.check(); err != nil {
		return err
	}
	if session == nil || session.client != c {
		return &ConfigError{Message: "The session is not one of this client's. Get it from NewSession or OpenSession"}
	}
	c.current.Store(session)
	return nil
}

// NewSession starts another session beside the current one, with the client's model, effort and level.
// It reads AGENTS.md and the other instructions again.
func (c *Client) NewSession() (*Session, error) {
	c.builder.Plugins.ReloadInstructions()
	return c.open(c.workspace.NewSession)
}

// OpenSession opens the stored session whose id has this unique prefix, beside the current one. It is locked
// for other clients until it is closed, and goes on in this client's workspace, at its level.
// It keeps the model, the effort and the [Session.UseCheck] of its last run, or fails with a [*ModelGoneError].
// One of another worktree fails with an [*OtherWorktreeError].
// It also fails if the client lacks a rule of [WithDeny] that its last run had: see [WithDropDeny].
func (c *Client) OpenSession(ctx context.Context, id string) (*Session, error) {
	return c.OpenSessionWith(ctx, id, ResumeOptions{})
}

// OpenSessionWith is [Client.OpenSession] with another model or effort. A session that is open here is returned as it is.
func (c *Client) OpenSessionWith(ctx context.Context, id string, named ResumeOptions) (*Session, error) {
	info, err := c.archive.findTopLevel(ctx, id)
	if err != nil {
		return nil, c.explain(err)
	}
	if name, ok := c.WorktreeOf(info); ok {
		other := &OtherWorktreeError{info.ID, name}
		return nil, &ConfigError{Message: other.Error(), Err: other}
	}
	return c.open(func(defaults messages.Settings) (*actors.Session, error) {
		if open := c.workspace.Session(info.ID); open != nil {
			return open, nil
		}
		return c.resume(ctx, info, defaults, named)
	})
}

func (c *Client) open(open func(messages.Settings) (*actors.Session, error)) (*Session, error) {
	c.switching.RLock()
	defer c.switching.RUnlock()
	actor, err := open(c.settings.Get().Defaults())
	if err != nil {
		return nil, c.explain(err)
	}
	return &Session{c, actor}, nil
}

// Sessions lists or searches stored sessions, the latest first.
func (c *Client) Sessions(ctx context.Context, filter SessionFilter) ([]messages.SessionInfo, error) {
	return c.archive.Sessions(ctx, filter)
}

// DeleteSession removes a stored session. One that this client has open is closed first,
// and if it is the current one, a new session takes its place.
func (c *Client) DeleteSession(ctx context.Context, id string) error {
	info, err := c.archive.findTopLevel(ctx, id)
	if err != nil {
		return c.explain(err)
	}
	if current := c.Session(); current.ID() == info.ID {
		next, err := c.NewSession()
		if err != nil {
			return err
		}
		if !c.current.CompareAndSwap(current, next) {
			next.Close()
		}
	}
	if open := c.workspace.Session(info.ID); open != nil {
		open.Close()
	}
	return c.archive.Delete(ctx, info.ID)
}

// Jobs lists the commands that the client's sessions have started in the background. They end with the client.
func (c *Client) Jobs() ([]messages.Job, error) {
	jobs, err := c.workspace.Jobs()
	return jobs, c.explain(err)
}

// KillJob ends a background command.
func (c *Client) KillJob(id int) error { return c.explain(c.workspace.KillJob(id)) }
