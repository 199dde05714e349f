package actors

import (
	"iter"

	"github.com/zettcode/zettcode/messages"
)

// Replay yields the events by which stored messages were first seen, and then more. A reader so needs one path for the past and the present.
func Replay(history []*messages.Message, more ...messages.Event) iter.Seq[messages.Event] {
	return func(yield func(messages.Event) bool) {
		for i := range len(history) + 1 {
			events := more
			if i < len(history) {
				events = replay(history[i])
			}
			for _, event := range events {
				if !yield(event) {
					return
				}
			}
		}
	}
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
