package acp

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"sync"

	protocol "github.com/coder/acp-go-sdk"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
)

// transcript turns a session's events into updates. It belongs to the goroutine that follows them.
type transcript struct {
	session *session
	// live means that the past is over. Without replay it is not sent, but still counts towards the ids.
	live, replay bool
	// contextWindow is that of the session's model.
	contextWindow int
	// fallbackWindow replaces it while a run is on its fallback model.
	fallbackWindow int

	// message numbers the messages. Streaming means that the current one is a reply in flight, with this text so far.
	message   int
	streaming bool
	text      strings.Builder
	// notes wait for the end of the reply in flight.
	notes []string

	// calls are those under way, by the model's id, which it may use again. Started counts all.
	calls   map[string]toolCall
	started int

	// asking is the permission request that the editor has been sent, if any.
	asking     sync.WaitGroup
	stopAsking context.CancelFunc
}

func (t *transcript) send(update protocol.SessionUpdate) {
	if t.live || t.replay {
		t.session.send(update)
	}
}

func (t *transcript) show(event zettcode.Event) {
	switch event := event.(type) {
	case messages.Replayed:
		t.live = true
	case messages.Prompted:
		t.prompted(event.Message)
	case messages.TextDelta:
		t.streaming = true
		t.text.WriteString(event.Text)
		t.sendText(event.Text)
	case messages.ReasoningDelta:
		t.streaming = true
		t.send(protocol.SessionUpdate{AgentThoughtChunk: &protocol.SessionUpdateAgentThoughtChunk{Content: protocol.TextBlock(event.Text), MessageId: t.messageID()}})
	case messages.Retrying:
		t.withdraw(event.Text())
	case messages.FellBack:
		t.withdraw(event.Text())
		if event.CallID == "" {
			t.fallbackWindow = event.To.ContextWindow
		}
	case messages.Replied:
		t.endMessage()
	case messages.Finished:
		t.fallbackWindow = 0
		t.endMessage()
	case messages.ToolStarted:
		t.startCall(event.Call)
	case messages.ToolProgress:
		t.progress(event.CallID, fenced(event.Tail))
	case messages.SubagentUpdated:
		t.progress(event.CallID, escape(activity(event)))
	case messages.ToolFinished:
		t.finishCall(event)
	case messages.ApprovalRequested:
		t.ask(event)
	case messages.RequestResolved:
		t.cancelRequest()
	case messages.SettingsChanged:
		t.contextWindow = event.Model.ContextWindow
	case messages.UsageUpdated:
		if event.ContextTokens > 0 {
			t.send(protocol.SessionUpdate{UsageUpdate: &protocol.SessionUsageUpdate{Used: int64(event.ContextTokens), Size: int64(cmp.Or(t.fallbackWindow, t.contextWindow))}})
		}
	case messages.Titled:
		t.send(protocol.SessionUpdate{SessionInfoUpdate: &protocol.SessionSessionInfoUpdate{Title: protocol.PatchSet(event.Title)}})
	case messages.Compacting:
		t.notice(protocol.NoticeSeverityInfo, "Compacting the conversation…")
	case messages.Compacted:
		t.note(event.Text())
	case messages.Notice:
		t.notice(protocol.NoticeSeverityWarning, event.Text)
	}
}

// prompted sends only past prompts: the editor shows the one that it has just sent.
func (t *transcript) prompted(message *messages.Message) {
	if !t.live && t.replay {
		for _, part := range message.Parts {
			t.send(protocol.SessionUpdate{UserMessageChunk: &protocol.SessionUpdateUserMessageChunk{Content: promptBlock(part), MessageId: t.messageID()}})
		}
	}
	t.endMessage()
}

func (t *transcript) messageID() *protocol.MessageId {
	return new(protocol.MessageId("message-" + strconv.Itoa(t.message)))
}

func (t *transcript) sendText(text string) {
	t.send(protocol.SessionUpdate{AgentMessageChunk: &protocol.SessionUpdateAgentMessageChunk{Content: protocol.TextBlock(text), MessageId: t.messageID()}})
}

func (t *transcript) endMessage() {
	if len(t.notes) > 0 {
		t.sendText(closeFence(t.text.String()) + "\n\n> " + strings.Join(t.notes, "\n\n> ") + "\n\n")
	}
	t.message++
	t.streaming, t.notes = false, nil
	t.text.Reset()
}

// note puts a sentence of zettcode's own in the conversation, but never in the middle of a reply.
func (t *transcript) note(text string) {
	t.notes = append(t.notes, escape(text))
	if !t.streaming {
		t.endMessage()
	}
}

func (t *transcript) notice(severity protocol.NoticeSeverity, text string) {
	if t.session.notices.Load() {
		t.send(protocol.SessionUpdate{Notice: &protocol.SessionUpdateNotice{Severity: severity, Title: text}})
	} else {
		t.note(text)
	}
}

// withdraw marks the reply in flight, since the protocol cannot take a chunk back.
func (t *transcript) withdraw(text string) {
	if !t.streaming {
		t.notice(protocol.NoticeSeverityWarning, text)
		return
	}
	t.note("The unfinished reply above is withdrawn. " + text)
	t.endMessage()
}

func activity(event messages.SubagentUpdated) string {
	if event.Queued {
		return "Waiting for other subagents to end"
	}
	counts := plain.Count(event.Calls, "call") + " · " + plain.Tokens(event.Usage.TotalTokens()) + " tokens"
	return strings.TrimPrefix(event.Activity+" · "+counts, " · ")
}
