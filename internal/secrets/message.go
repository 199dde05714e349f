package secrets

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/messages"
)

// RedactReply hides the known secrets in a model's reply, which is not shared yet.
// Reasoning that the provider wants back stays as it is: a change would break its signature.
func (s *Set) RedactReply(reply *messages.Message) {
	for i := range reply.Parts {
		switch part := &reply.Parts[i]; {
		case part.Call != nil:
			part.Call = redactCall(part.Call, s.RedactKnown)
		case part.Kind != messages.PartReasoning || part.Replay == nil:
			part.Text = s.RedactKnown(part.Text)
		}
	}
}

// RedactCall returns a copy of the call without secrets.
func (s *Set) RedactCall(call *messages.ToolCall) *messages.ToolCall {
	return redactCall(call, s.Redact)
}

// RedactMessage returns a copy of a stored message for people to read, without the secrets that are known by now.
func (s *Set) RedactMessage(stored *messages.Message) *messages.Message {
	m := *stored
	m.Parts = slices.Clone(m.Parts)
	for i, part := range m.Parts {
		m.Parts[i].Text, m.Parts[i].Written, m.Parts[i].Call = s.Redact(part.Text), s.Redact(part.Written), s.RedactCall(part.Call)
	}
	if m.Result != nil {
		m.Result = new(*m.Result)
		m.Result.Command, m.Result.Display = s.RedactCall(m.Result.Command), s.CleanDisplay(m.Result.Display)
	}
	if m.Compaction != nil {
		m.Compaction = new(*m.Compaction)
		m.Compaction.Summary = s.Redact(m.Compaction.Summary)
	}
	return &m
}

// CleanDisplay is [Set.Clean] for each text of a display.
func (s *Set) CleanDisplay(display messages.Display) messages.Display {
	display.Summary, display.Diff, display.Problems = s.Clean(display.Summary), s.Clean(display.Diff), s.Clean(display.Problems)
	if display.Todos != nil {
		todos := slices.Clone(*display.Todos)
		for i := range todos {
			todos[i].Content = s.Clean(todos[i].Content)
		}
		display.Todos = &todos
	}
	return display
}

func redactCall(call *messages.ToolCall, redact func(string) string) *messages.ToolCall {
	if call == nil {
		return nil
	}
	call = new(*call)
	call.Arguments = redactJSON(call.Arguments, redact)
	if inner := call.Inner; inner != nil {
		call.Inner = &messages.InnerCall{Name: inner.Name, Arguments: redactJSON(inner.Arguments, redact)}
	}
	call.Action.Subject, call.Action.Detail = redact(call.Action.Subject), redact(call.Action.Detail)
	return call
}

// redactJSON decodes each string, since escapes would hide a secret from the search, and keeps every other byte.
func redactJSON(data json.RawMessage, redact func(string) string) json.RawMessage {
	text := string(data)
	var changes []match
	for start := 0; start < len(text); start++ {
		if text[start] != '"' {
			continue
		}
		end := start + 1
		for ; end < len(text) && text[end] != '"'; end++ {
			if text[end] == '\\' {
				end++
			}
		}
		if end >= len(text) {
			break
		}
		value := text[start+1 : end]
		if strings.Contains(value, `\`) {
			_ = json.Unmarshal(data[start:end+1], &value) // What is not JSON is searched as it is.
		}
		if redacted := redact(value); redacted != value {
			encoded, _ := json.Marshal(redacted)
			changes = append(changes, match{start: start, end: end + 1, marker: string(encoded)})
		}
		start = end
	}
	if len(changes) == 0 {
		return data
	}
	return json.RawMessage(replace(text, changes))
}
