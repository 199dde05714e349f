package actors

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/zettcode/zettcode/internal/secrets"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/tools"
)

// originalArguments has the arguments of calls as they were written. The calls run with those, and are stored and shown redacted.
type originalArguments map[*messages.ToolCall]json.RawMessage

// restore returns the call to run.
func (o originalArguments) restore(call *messages.ToolCall) *messages.ToolCall {
	if arguments, ok := o[call]; ok {
		call = new(*call)
		call.Arguments = arguments
	}
	return call
}

func redactReply(hidden *secrets.Set, reply *messages.Message) originalArguments {
	written, originals := reply.Calls(), originalArguments{}
	hidden.RedactReply(reply)
	for i, call := range reply.Calls() {
		originals[call] = written[i].Arguments
	}
	return originals
}

// deltaRedactor hides a secret that a model's deltas spell out between them.
type deltaRedactor struct {
	next      func(messages.Event)
	stream    secrets.Stream
	reasoning bool
}

func newDeltaRedactor(hidden *secrets.Set, next func(messages.Event)) *deltaRedactor {
	return &deltaRedactor{next: next, stream: secrets.Stream{Set: hidden, Reply: true}}
}

func (d *deltaRedactor) emit(event messages.Event) {
	text, reasoning, isDelta := deltaText(event)
	if !isDelta || reasoning != d.reasoning {
		d.flush()
	}
	if !isDelta {
		d.next(event)
		return
	}
	d.reasoning = reasoning
	d.send(d.stream.Next(text))
}

func (d *deltaRedactor) flush() { d.send(d.stream.Flush()) }

func (d *deltaRedactor) send(text string) {
	if text != "" {
		d.next(newDelta(text, d.reasoning))
	}
}

// refuseMarker keeps a tool that changes things from taking a marker for the secret. The built-in ones see to that themselves.
func refuseMarker(call Call) error {
	marker := secrets.FirstMarker(string(call.Arguments))
	if marker == "" || call.Tool.Portable || !slices.Contains([]tools.Effect{tools.Acts, tools.Writes, tools.Runs}, call.Tool.Effect) {
		return nil
	}
	return fmt.Errorf("%s only stands for a secret, and the tool would get it as it is. Leave it out, or ask the user to supply the value", marker)
}
