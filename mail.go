package zettcode

import (
	"context"

	"github.com/zettcode/zettcode/messages"
)

// Peers lists the user's other live sessions: those of this client and, with [sessions] enabled, those of other clients and processes.
func (s *Session) Peers(ctx context.Context) ([]messages.Peer, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	peers, err := s.client.messaging.Peers(ctx, s.ID())
	return peers, s.client.explain(err)
}

// SendMessage writes to the live session with that handle or id, and returns
// once it has taken the message. An idle session starts a run, and a busy one is steered.
func (s *Session) SendMessage(ctx context.Context, to, text string) error {
	self, err := s.actor.Sender(ctx)
	if err == nil {
		err = s.client.messaging.Send(ctx, self, to, s.client.Redact(text))
	}
	return s.client.explain(err)
}
