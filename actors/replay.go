package actors

import "github.com/zettcode/zettcode/messages"

// Replay returns the events by which a stored message was first seen, so that a reader needs one path for the past and the present.
func Replay(message *messages.Message) []messages.Event {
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
	case message.Kind == messages.KindShell:
		// The first part tells the model whose command it was.
		return []messages.Event{messages.ToolFinished{ToolResult: message.Result, Text: message.Parts[1].Text}}
	case message.Role == messages.RoleTool:
		return []messages.Event{messages.ToolFinished{ToolResult: message.Result, Text: message.Text()}}
	case message.Role == messages.RoleAssistant:
		events := []messages.Event{messages.Replied{Message: message}}
		for _, call := range message.Calls() {
			events = append(events, messages.ToolStarted{Call: call})
		}
		return events
	}
	return nil
}
