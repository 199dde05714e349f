package providers

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	fastjson "github.com/segmentio/encoding/json"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
)

const truncatedCall = "the reply reached the output limit before this call's arguments were complete. " +
	"Send less at once: for example, write a long file in several smaller steps."

// clean returns the reply in a form that is safe to act on and to store.
func clean(reply Reply, hasCall func(id string) bool) Reply {
	var message messages.Message
	if reply.Message != nil {
		message = *reply.Message
	}
	message.Role = messages.RoleAssistant
	message.Parts = slices.DeleteFunc(slices.Clone(message.Parts), isBlank)
	reply.Message, reply.Stop = &message, cmp.Or(reply.Stop, messages.StopDone)
	if reply.Stop == messages.StopRefused {
		message.Parts = slices.DeleteFunc(message.Parts, func(part messages.Part) bool { return part.Kind == messages.PartCall })
	}

	used := map[string]bool{}
	for i, part := range message.Parts {
		if part.Kind != messages.PartCall {
			continue
		}
		call := cleanCall(*part.Call, reply.Stop == messages.StopLength && i == len(message.Parts)-1)
		if call.ID == "" || used[call.ID] || hasCall(call.ID) {
			call.ID = "call_" + rand.Text()
		}
		used[call.ID] = true
		message.Parts[i].Call = &call
	}
	return reply
}

// cleanCall marks a call that must not run. At the output limit, even empty arguments mean a cut.
func cleanCall(call messages.ToolCall, atLimit bool) messages.ToolCall {
	written := bytes.TrimSpace(call.Arguments)
	var err error
	call.Arguments, err = canonicalObject(written)
	switch {
	case atLimit && (err != nil || len(written) == 0):
		call.Invalid = truncatedCall
	case err != nil:
		call.Invalid = fmt.Sprintf("its arguments are not one JSON object: %v. They began: %s\nSend the call again with valid JSON.",
			err, plain.Line(string(bytes.ToValidUTF8(written, nil)), 200))
	case call.Name == "":
		call.Invalid = "it names no tool. Send it again with the tool's name."
	}
	call.Name = cmp.Or(call.Name, unnamedTool)
	return call
}

// canonicalObject returns arguments in the one spelling that survives any
// trip through a store: no spaces, and only the escapes that JSON needs.
// Lone surrogates and invalid UTF-8, which APIs refuse, become U+FFFD.
// Nothing, null and whatever gives an error become {}.
func canonicalObject(raw []byte) (json.RawMessage, error) {
	raw = bytes.TrimSpace(raw)
	empty := json.RawMessage("{}")
	switch {
	case len(raw) == 0 || string(raw) == "null":
		return empty, nil
	case !json.Valid(raw):
		return empty, json.Unmarshal(raw, &struct{}{})
	case raw[0] != '{':
		return empty, errors.New("they are a string, a list or a number")
	}
	object := make([]byte, 0, len(raw))
	for tokens := fastjson.NewTokenizer(raw); tokens.Next(); {
		if tokens.Value.String() {
			object = fastjson.AppendEscape(object, string(tokens.String()), 0)
		} else {
			object = append(object, tokens.Value...)
		}
	}
	return object, nil
}

// check returns an error for a cleaned reply that ended normally, and yet is neither an answer nor a call.
func (r Reply) check(request Request) error {
	switch {
	case r.Stop != messages.StopDone:
	case len(withoutBlanks(r.Message).Parts) == 0:
		return &Error{Kind: KindTransient, Message: "The model gave an empty reply. Rephrase the request, or try another model.", attempts: fewAttempts}
	case len(request.Tools) > 0 && r.Message.Calls() == nil && endsInUnparsedCall(r.Message.Text(), request):
		return Unusable("The model wrote a tool call as text. Check that the server's tool call parser is on and fits the model.",
			"it had a tool call as text, where it does nothing. Make a real tool call, or put markup that you only quote in a code block.")
	}
	return nil
}
