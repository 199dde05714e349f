// Package scripted is a model for tests and demos: it answers from a script, with no network and no key.
package scripted

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
)

// Reply is what the model does with one request.
type Reply struct {
	Reasoning string
	Text      string
	Calls     []messages.ToolCall
	// Stop is StopDone unless set.
	Stop  messages.Stop
	Usage messages.Usage
	// Pace is the pause before each delta.
	Pace time.Duration
	// Hold keeps the reply open after its deltas, until the channel is closed or the request is cancelled.
	Hold <-chan struct{}
	// Err fails the request after its deltas.
	Err error
}

// Say returns a reply that is only text.
func Say(text string) Reply { return Reply{Text: text} }

// Call returns a reply that calls one tool. The arguments are JSON.
func Call(tool, arguments string) Reply { return Reply{}.And(tool, arguments) }

// And returns the reply with one more tool call.
func (r Reply) And(tool, arguments string) Reply {
	r.Calls = append(slices.Clip(r.Calls), messages.ToolCall{Name: tool, Arguments: json.RawMessage(arguments)})
	return r
}

// Func is a model that computes its replies. It keeps nothing, and is called concurrently.
type Func func(providers.Request) Reply

// Stream implements [providers.Provider].
func (f Func) Stream(ctx context.Context, request providers.Request, emit func(messages.Event)) (providers.Reply, error) {
	script := f(request)
	reply := providers.Reply{Message: script.message(), Stop: cmp.Or(script.Stop, messages.StopDone), Usage: script.Usage}
	for _, delta := range script.deltas() {
		if script.Pace > 0 {
			select {
			case <-time.After(script.Pace):
			case <-ctx.Done():
				return reply, ctx.Err()
			}
		}
		emit(delta)
	}
	if script.Hold != nil {
		select {
		case <-script.Hold:
		case <-ctx.Done():
			return reply, ctx.Err()
		}
	}
	return reply, script.Err
}

func (r Reply) message() *messages.Message {
	message := &messages.Message{Role: messages.RoleAssistant}
	if r.Reasoning != "" {
		message.Parts = append(message.Parts, messages.Part{Kind: messages.PartReasoning, Text: r.Reasoning})
	}
	if r.Text != "" {
		message.Parts = append(message.Parts, messages.Text(r.Text))
	}
	for _, call := range r.Calls {
		message.Parts = append(message.Parts, messages.Part{Kind: messages.PartCall, Call: &call})
	}
	return message
}

func (r Reply) deltas() []messages.Event {
	const charactersPerDelta = 16
	var deltas []messages.Event
	for piece := range slices.Chunk([]rune(r.Reasoning), charactersPerDelta) {
		deltas = append(deltas, messages.ReasoningDelta{Text: string(piece)})
	}
	for piece := range slices.Chunk([]rune(r.Text), charactersPerDelta) {
		deltas = append(deltas, messages.TextDelta{Text: string(piece)})
	}
	return deltas
}

// SideText answers titles, summaries and checks.
const SideText = "Scripted session"

// Model gives its replies in order and keeps the requests that they answered.
// Checks and requests without tools get [SideText] and do not advance the script.
type Model struct {
	mu       sync.Mutex
	replies  []Reply
	requests []providers.Request
}

// New returns a model that gives the replies in order, and then fails.
func New(replies ...Reply) *Model { return &Model{replies: replies} }

// Stream implements [providers.Provider].
func (m *Model) Stream(ctx context.Context, request providers.Request, emit func(messages.Event)) (providers.Reply, error) {
	return Func(m.Next).Stream(ctx, request, emit)
}

// Next returns the reply to a request.
func (m *Model) Next(request providers.Request) Reply {
	if request.IsCheck() && len(request.Messages) == 1 {
		return Call("read_file", `{"path":"check.txt"}`)
	}
	if len(request.Tools) == 0 || request.IsCheck() {
		return Say(SideText)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, request)
	if len(m.requests) > len(m.replies) {
		return Reply{Err: fmt.Errorf("the script has %d replies, and this is request %d", len(m.replies), len(m.requests))}
	}
	return m.replies[len(m.requests)-1]
}

// Requests returns the requests so far.
func (m *Model) Requests() []providers.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}
