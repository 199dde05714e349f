package zettcode

import (
	"context"

	"github.com/zettcode/zettcode/actors"
	"github.com/zettcode/zettcode/messages"
)

// RewindOptions says how far back to go, and with what. Its zero value undoes the last turn, in files and conversation.
type RewindOptions = actors.RewindOptions

// Turns returns the prompts that a rewind can go back to before, the oldest first.
func (s *Session) Turns(ctx context.Context) ([]*messages.Message, error) {
	turns, err := s.actor.Turns(ctx)
	return turns, s.client.explain(err)
}

// Rewind returns the files, the conversation or both to before a prompt. A
// file that someone else has changed is left alone. The session must be idle.
func (s *Session) Rewind(ctx context.Context, options RewindOptions) (messages.Rewind, error) {
	done, err := s.actor.Rewind(ctx, options)
	return done, s.client.explain(err)
}

// Redo undoes the last rewind, unless the session has gone on since.
func (s *Session) Redo(ctx context.Context) (messages.Rewind, error) {
	done, err := s.actor.Redo(ctx, false)
	return done, s.client.explain(err)
}

// PreviewRedo says what [Session.Redo] would do.
func (s *Session) PreviewRedo(ctx context.Context) (messages.Rewind, error) {
	done, err := s.actor.Redo(ctx, true)
	return done, s.client.explain(err)
}

// DiffScope says which changes a diff shows.
type DiffScope int

// The scopes of a diff.
const (
	LastTurn DiffScope = iota
	WholeSession
)

// Diff returns the session's changes to files as a unified diff.
func (s *Session) Diff(ctx context.Context, scope DiffScope) (string, error) {
	diff, err := s.actor.Diff(ctx, scope == WholeSession)
	return diff, s.client.explain(err)
}

// UsePlan switches plan mode, in which every change is refused and the model
// is asked for a plan. It applies from the next tool call, and lasts through a resume.
func (s *Session) UsePlan(on bool) error { return s.client.explain(s.actor.UsePlan(on)) }

// AcceptPlan leaves plan mode and, as [Session.Send] does, tells the model to go ahead.
// A rewind to before that returns to plan mode.
func (s *Session) AcceptPlan() error {
	request, err := s.prompt(messages.RunPrompt, actors.StartOrSteer, "I accept the plan. Carry it out.", nil)
	if err != nil {
		return err
	}
	request.Prompts[0].AcceptsPlan = true
	return s.submit(request, s.UsePlan(false))
}

// SandboxInfo says how commands are confined at the level [Safe].
type SandboxInfo struct {
	// Backend is "bubblewrap", "landlock", "seatbelt" or "none".
	Backend string `json:"backend"`
	// Why says why it is that one.
	Why string `json:"why"`
}

// Sandbox returns the back end in use. The first call tries the back ends, which takes some milliseconds.
func (c *Client) Sandbox() (SandboxInfo, error) {
	if err := c.check(); err != nil {
		return SandboxInfo{}, err
	}
	jail := c.workspace.Jail()
	return SandboxInfo{jail.Backend(), jail.Why()}, nil
}
