package providers

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/zettcode/zettcode/messages"
)

const (
	noOutput    = "(no output)"
	unnamedTool = "unnamed"
)

// repairedHistory turns stored messages into ones that every API accepts. The outcome
// depends only on the messages, not on the steps in which they were added, so
// a resumed conversation is sent as it was before.
type repairedHistory struct {
	stored   []*messages.Message
	repaired []*messages.Message
	callIDs  map[string]bool
	// tokens estimates what every server counts, which leaves out reasoning and images.
	tokens int
}

// isPrefixOf reports whether stored only adds to the history. A late result does more: it replaces a made-up one.
func (h *repairedHistory) isPrefixOf(stored []*messages.Message) bool {
	known := len(h.stored)
	if len(stored) < known || !slices.Equal(h.stored, stored[:known]) {
		return false
	}
	return !slices.ContainsFunc(untilReply(stored[known:]), isResult)
}

func (h *repairedHistory) extend(stored []*messages.Message) {
	h.stored = append(h.stored, stored...)
	for i, message := range stored {
		switch {
		case isReply(message):
			h.addReply(message, untilReply(stored[i+1:]))
		case message.Role == messages.RoleUser:
			message = withoutBlanks(message)
			if len(message.Parts) > 0 {
				h.add(message)
			}
		}
	}
}

// addReply adds a reply and, in call order, one result for each of its calls.
func (h *repairedHistory) addReply(reply *messages.Message, following []*messages.Message) {
	reply = withoutBlanks(reply)
	if len(reply.Parts) == 0 {
		return
	}
	unclaimed := map[string][]*messages.Message{}
	for _, message := range following {
		if isResult(message) {
			unclaimed[message.Result.CallID] = append(unclaimed[message.Result.CallID], message)
		}
	}
	var results []*messages.Message
	for i, part := range reply.Parts {
		if part.Kind != messages.PartCall {
			continue
		}
		call := h.validCall(part.Call)
		if call != part.Call {
			reply = withParts(reply, slices.Clone(reply.Parts))
			reply.Parts[i].Call = call
		}
		if found := unclaimed[part.Call.ID]; len(found) > 0 {
			results, unclaimed[part.Call.ID] = append(results, validResult(found[0], call)), found[1:]
		} else {
			results = append(results, call.Failure(messages.Unanswered))
		}
	}
	h.add(reply)
	for _, result := range results {
		h.add(result)
	}
}

func (h *repairedHistory) add(message *messages.Message) {
	h.repaired = append(h.repaired, message)
	for _, part := range message.Parts {
		switch part.Kind {
		case messages.PartText:
			h.tokens += messages.EstimateTokens(part.Text)
		case messages.PartCall:
			h.tokens += messages.EstimateTokens(string(part.Call.Arguments))
		}
	}
}

// validCall returns the call with a name, an id of its own and an object as its arguments.
func (h *repairedHistory) validCall(call *messages.ToolCall) *messages.ToolCall {
	valid := *call
	for n := len(h.callIDs); valid.ID == "" || h.callIDs[valid.ID]; n++ {
		valid.ID = "call_" + strconv.Itoa(n)
	}
	h.callIDs[valid.ID] = true
	valid.Name = cmp.Or(call.Name, unnamedTool)
	valid.Arguments, _ = canonicalObject(call.Arguments)
	if valid.ID == call.ID && valid.Name == call.Name && bytes.Equal(valid.Arguments, call.Arguments) {
		return call
	}
	return &valid
}

func validResult(message *messages.Message, call *messages.ToolCall) *messages.Message {
	message = withoutBlanks(message)
	if len(message.Parts) == 0 {
		message = withParts(message, []messages.Part{messages.Text(noOutput)})
	}
	if message.Result.CallID != call.ID || message.Result.Name != call.Name {
		result := *message.Result
		result.CallID, result.Name = call.ID, call.Name
		message = withParts(message, message.Parts)
		message.Result = &result
	}
	return message
}

// withoutBlanks leaves out the parts that say nothing, and reasoning that nothing follows.
func withoutBlanks(message *messages.Message) *messages.Message {
	parts := message.Parts
	if slices.ContainsFunc(parts, isBlank) {
		parts = slices.DeleteFunc(slices.Clone(parts), isBlank)
	}
	for len(parts) > 0 && parts[len(parts)-1].Kind == messages.PartReasoning {
		parts = parts[:len(parts)-1]
	}
	if len(parts) == len(message.Parts) {
		return message
	}
	return withParts(message, parts)
}

func withParts(message *messages.Message, parts []messages.Part) *messages.Message {
	changed := *message
	changed.Parts = parts
	return &changed
}

func isBlank(part messages.Part) bool {
	switch part.Kind {
	case messages.PartText:
		return strings.TrimSpace(part.Text) == ""
	case messages.PartReasoning:
		return strings.TrimSpace(part.Text) == "" && len(part.Replay) == 0
	case messages.PartImage:
		return part.Image == nil || len(part.Image.Data) == 0
	case messages.PartCall:
		return part.Call == nil
	}
	return true
}

func isReply(message *messages.Message) bool {
	return message.Role == messages.RoleAssistant && message.Kind != messages.KindAborted
}

func isResult(message *messages.Message) bool {
	return message.Role == messages.RoleTool && message.Result != nil
}

func untilReply(stored []*messages.Message) []*messages.Message {
	if i := slices.IndexFunc(stored, isReply); i >= 0 {
		return stored[:i]
	}
	return stored
}
