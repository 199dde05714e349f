package actors

import (
	"context"
	"iter"

	"github.com/zettcode/zettcode/actors/internal/turn"
	"github.com/zettcode/zettcode/messages"
)

// Events yields the stored past, [messages.Replayed], and then live events, until ctx ends or the session closes.
func (s *Session) Events(ctx context.Context) iter.Seq2[messages.Event, error] {
	return func(yield func(messages.Event, error) bool) {
		subscription := newSubscription()
		defer subscription.close()
		defer context.AfterFunc(ctx, subscription.close)()
		if _, err := ask(ctx, s.ref, func(r reply[none]) sessionMessage { return watch{subscription, r} }); err != nil {
			yield(nil, err)
			return
		}
		subscription.read(func(event messages.Event) bool {
			past, isPast := event.(past)
			if !isPast {
				return yield(event, nil)
			}
			history, err := past.journal.history(ctx)
			if err != nil {
				yield(nil, err)
				return false
			}
			return replayAll(history, yield)
		})
	}
}

// past stands in a subscription for the events of the stored messages. The reader unfolds it, since that may read the store.
type past struct {
	messages.Meta
	journal journal
}

func (past) Type() string { return "past" }

// watch adds a reader, and brings it up to now.
func (s *session) watch(watcher *subscription) {
	events := append(s.recap(), s.notices...)
	if s.notices = nil; s.run != nil {
		events = append(append(events, s.run.sofar()...), s.userRequests.open()...)
	}
	for _, event := range events {
		watcher.send(event)
	}
	s.watchers = append(s.watchers, watcher)
}

// recap returns the events that tell what is stored.
func (s *session) recap() []messages.Event {
	events := []messages.Event{past{journal: s.snapshot().journal}}
	if s.run == nil {
		for _, result := range s.machine.Unanswered() {
			events = append(events, stored(result)...)
		}
	}
	if s.journal.info.Plan {
		events = append(events, messages.PlanChanged{On: true})
	}
	return append(events, s.usage(), messages.Replayed{})
}

// Replay yields the events of a stored session that is not open, up to [messages.Replayed].
func Replay(history []*messages.Message, yield func(messages.Event, error) bool) {
	if replayAll(append(history, turn.New(history, 0).Unanswered()...), yield) {
		yield(messages.Replayed{}, nil)
	}
}

// replayAll yields the events by which messages were first seen, so that a reader needs one path for the past and the present.
func replayAll(history []*messages.Message, yield func(messages.Event, error) bool) bool {
	for _, message := range history {
		for _, event := range replay(message) {
			if !yield(event, nil) {
				return false
			}
		}
	}
	return true
}

func replay(message *messages.Message) []messages.Event {
	var events []messages.Event
	if message.Kind == messages.KindShell {
		events = append(events, messages.ToolStarted{Call: message.Result.Command})
	}
	if message.Role == messages.RoleAssistant {
		for _, part := range message.Parts {
			switch {
			case part.Text == "":
			case part.Kind == messages.PartReasoning:
				events = append(events, messages.ReasoningDelta{Text: part.Text})
			default:
				events = append(events, messages.TextDelta{Text: part.Text})
			}
		}
	}
	return append(events, stored(message)...)
}

// stored returns the events that follow when a message is committed.
func stored(message *messages.Message) []messages.Event {
	switch {
	case message.IsRequest():
		return []messages.Event{messages.Prompted{Message: message}}
	case message.Kind == messages.KindSummary:
		return []messages.Event{messages.Compacted{Compaction: message.Compaction}}
	case message.Result != nil:
		return []messages.Event{messages.ToolFinished{ToolResult: message.Result, Text: message.Said()}}
	case message.Role == messages.RoleAssistant:
		events := []messages.Event{messages.Replied{Message: message}}
		for _, call := range message.Calls() {
			events = append(events, messages.ToolStarted{Call: call})
		}
		return events
	}
	return nil
}
