package zettcode

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/zettcode/zettcode/actors"
	"github.com/zettcode/zettcode/internal/store"
	"github.com/zettcode/zettcode/messages"
)

// Subagent is the child session of one call of the task tool, running or ended.
type Subagent struct {
	parent *Session
	id     string
}

// Subagent returns the child whose id is in a [messages.SubagentUpdated] or a task's result.
func (s *Session) Subagent(id string) Subagent { return Subagent{s, id} }

// Subagents lists the session's stored children, the latest first.
func (s *Session) Subagents(ctx context.Context) ([]messages.SessionInfo, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	return s.client.archive.store.List(ctx, store.Filter{Parent: s.ID()})
}

// Events is [Session.Events] for the child. They end when it does.
func (a Subagent) Events(ctx context.Context) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		child, err := a.running()
		if err != nil && !errors.Is(err, ErrIdle) {
			yield(nil, err)
			return
		}
		if err == nil {
			began := false
			for event, err := range child.Events(ctx) {
				// If it ended just now, its transcript is in the store.
				began = began || err == nil
				if began && !yield(event, err) {
					return
				}
			}
			if began {
				return
			}
		}
		info, history, err := a.parent.client.archive.load(ctx, a.id)
		if err == nil && info.Parent != a.parent.ID() {
			err = fmt.Errorf("%w: %s is not a subagent of the session %s", ErrSessionNotFound, info.ID, a.parent.ID())
		}
		if err != nil {
			yield(nil, err)
			return
		}
		actors.Replay(ctx, info.ID, history)(yield)
	}
}

// Steer is [Session.Steer] for the child. It returns [ErrIdle] while the child is queued and once it has ended.
func (a Subagent) Steer(text string) error {
	child, err := a.running()
	if err != nil {
		return err
	}
	err = (&Session{a.parent.client, child.Session}).Steer(text)
	if errors.Is(err, ErrClosed) && a.parent.client.check() == nil {
		return ErrIdle
	}
	return err
}

// Stop ends the child alone. The parent's model gets an error result with what it had done.
func (a Subagent) Stop() error {
	child, err := a.running()
	if err == nil {
		child.Stop()
	}
	return err
}

func (a Subagent) running() (actors.Subagent, error) {
	child, found, err := a.parent.actor.Subagent(a.id)
	if err == nil && !found {
		err = ErrIdle
	}
	return child, a.parent.client.explain(err)
}
