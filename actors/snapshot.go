package actors

import (
	"context"
	"maps"
	"slices"

	"github.com/zettcode/zettcode/messages"
)

// snapshot is a session's state at one moment.
type snapshot struct {
	journal  journal
	busy     bool
	children map[string]Child
}

func (s *session) snapshot() snapshot {
	now := snapshot{journal: *s.journal, busy: s.run != nil, children: maps.Clone(s.children)}
	now.journal.recent = slices.Clip(now.journal.recent)
	return now
}

func (s *Session) inspect(ctx context.Context) (snapshot, error) {
	return ask(ctx, s.ref, func(r reply[snapshot]) sessionMessage { return inspect{r} })
}

// Info returns what is stored about the session, and what it has spent.
func (s *Session) Info() (messages.SessionInfo, messages.Usage, error) {
	now, err := s.inspect(context.Background())
	return now.journal.info, now.journal.usage, err
}

// History returns every stored message.
func (s *Session) History(ctx context.Context) (messages.SessionInfo, []*messages.Message, error) {
	now, err := s.inspect(ctx)
	if err != nil {
		return now.journal.info, nil, err
	}
	history, err := now.journal.history(ctx)
	return now.journal.info, history, err
}

// Presence is a session as other sessions see it.
type Presence struct {
	*Session
	Title string
	Busy  bool
	// Subagent marks a session that takes mail only as steering.
	Subagent bool
}

func (s *Session) presence(ctx context.Context) (found []Presence) {
	now, err := s.inspect(ctx)
	subagent := now.journal.info.Parent != ""
	if err != nil || subagent && !now.busy {
		return nil
	}
	found = append(found, Presence{s, now.journal.info.Name(), now.busy, subagent})
	for _, child := range now.children {
		found = append(found, child.presence(ctx)...)
	}
	return found
}
