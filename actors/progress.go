package actors

import (
	"slices"
	"strings"

	"github.com/zettcode/zettcode/messages"
)

// runProgress is what the events of a run have said and the store does not hold. A late reader needs it, and so does a sudden end.
type runProgress struct {
	id   string
	kind messages.RunKind
	// reader gets the events of this run alone. It may be nil.
	reader *subscription

	// text and reasoning are the reply in flight.
	text, reasoning strings.Builder
	openCalls       []*messages.ToolCall
	// replied means that the open calls are those of a stored reply, which a replay reports. A check's or an attachment's is not.
	replied bool
	// compacting means that a summary is being written.
	compacting bool
	// tasks has the latest update of each open call that runs a subagent.
	tasks     []messages.SubagentUpdated
	steering  []messages.Event
	fallbacks []messages.Fallback
}

func (p *runProgress) observe(event messages.Event) {
	switch event := event.(type) {
	case messages.TextDelta:
		p.text.WriteString(event.Text)
	case messages.ReasoningDelta:
		p.reasoning.WriteString(event.Text)
	case messages.Retrying:
		p.clearReply()
	case messages.FellBack:
		p.clearReply()
		p.fallbacks = append(p.fallbacks, event.Fallback)
	case messages.Replied:
		p.clearReply()
		p.replied = event.Message.Calls() != nil
	case messages.ToolStarted:
		p.openCalls = append(p.openCalls, event.Call)
	case messages.SubagentUpdated:
		p.tasks = append(p.withoutTask(event.CallID), event)
	case messages.ToolFinished:
		p.tasks = p.withoutTask(event.CallID)
		p.openCalls = slices.DeleteFunc(p.openCalls, func(call *messages.ToolCall) bool { return call.ID == event.CallID })
		p.replied = p.replied && len(p.openCalls) > 0
	case messages.Compacting:
		p.compacting = true
	case messages.Compacted:
		p.compacting = false
	case messages.SteeringQueued:
		p.steering = append(p.steering, event)
	case messages.SteeringTaken:
		p.steering = p.steering[event.Count:]
	case messages.SteeringWithdrawn:
		p.steering = slices.Delete(p.steering, event.Index, event.Index+1)
	}
}

func (p *runProgress) clearReply() {
	p.text.Reset()
	p.reasoning.Reset()
}

func (p *runProgress) withoutTask(callID string) []messages.SubagentUpdated {
	return slices.DeleteFunc(p.tasks, func(task messages.SubagentUpdated) bool { return task.CallID == callID })
}

// catchUp returns the events that bring a late reader from the stored past to now.
func (p *runProgress) catchUp() []messages.Event {
	events := []messages.Event{messages.RunStarted{Kind: p.kind}}
	for _, fallback := range p.fallbacks {
		events = append(events, messages.FellBack{Fallback: fallback})
	}
	if !p.replied {
		for _, call := range p.openCalls {
			events = append(events, messages.ToolStarted{Call: call})
		}
	}
	for _, task := range p.tasks {
		events = append(events, task)
	}
	if p.compacting {
		events = append(events, messages.Compacting{})
	}
	if p.reasoning.Len() > 0 {
		events = append(events, messages.ReasoningDelta{Text: p.reasoning.String()})
	}
	if p.text.Len() > 0 {
		events = append(events, messages.TextDelta{Text: p.text.String()})
	}
	return append(events, p.steering...)
}
