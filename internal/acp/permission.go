package acp

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"

	protocol "github.com/coder/acp-go-sdk"

	"github.com/zettcode/zettcode/messages"
)

// request is a permission request that the editor has been sent.
type request struct {
	cancel context.CancelFunc
	done   chan struct{}
}

// answerOption is an answer that the user can give.
type answerOption struct {
	protocol.PermissionOption
	decision messages.Decision
}

func answerOptions(repeatable bool) []answerOption {
	all := []answerOption{
		{protocol.PermissionOption{OptionId: "once", Name: "Allow once", Kind: protocol.PermissionOptionKindAllowOnce}, messages.Allow},
		{protocol.PermissionOption{OptionId: "command", Name: "Allow this command for the session", Kind: protocol.PermissionOptionKindAllowAlways}, messages.AllowCommand},
		{protocol.PermissionOption{OptionId: "run", Name: "Allow all commands of this turn", Kind: protocol.PermissionOptionKindAllowAlways}, messages.AllowRun},
		{protocol.PermissionOption{OptionId: "reject", Name: "Reject", Kind: protocol.PermissionOptionKindRejectOnce}, messages.Deny},
	}
	return slices.DeleteFunc(all, func(o answerOption) bool { return !repeatable && o.Kind == protocol.PermissionOptionKindAllowAlways })
}

// ask does not wait for the answer, since other calls go on meanwhile.
func (t *transcript) ask(event messages.ApprovalRequested) {
	subject := cmp.Or(event.Command, event.Path, event.Tool)
	call, shown := t.calls[event.CallID]
	line, allowed := call.action.Line(false), protocol.ToolCallStatusInProgress
	if event.Agent != "" || !shown {
		// A subagent's calls are not shown, so the request gets a row that ends with the answer.
		call.id, line, allowed = protocol.ToolCallId("approval-"+rand.Text()), event.Agent+" asks: "+subject, protocol.ToolCallStatusCompleted
		kind := protocol.ToolKindOther
		if event.Command != "" {
			kind = protocol.ToolKindExecute
		}
		t.send(protocol.StartToolCall(call.id, title(line), protocol.WithStartKind(kind), protocol.WithStartStatus(protocol.ToolCallStatusPending)))
	}
	about := protocol.ToolCallUpdate{
		ToolCallId: call.id, Title: protocol.PatchSet(title(line)), Status: protocol.PatchSet(protocol.ToolCallStatusPending),
		Content: protocol.PatchSet(textContent(fenced(subject) + "\n" + escape(event.Reason))),
	}
	ctx, cancel := context.WithCancel(context.Background())
	s, r := t.session, &request{cancel, make(chan struct{})}
	t.pending = r
	go func() {
		defer close(r.done)
		decision, status := s.decide(ctx, about, answerOptions(event.Repeatable)), allowed
		if decision == messages.Deny {
			status = protocol.ToolCallStatusFailed
		}
		s.send(protocol.UpdateToolCall(call.id, protocol.WithUpdateStatus(status)))
		// This fails only for a request that has been resolved meanwhile.
		_ = s.conversation.Respond(messages.Response{ID: event.ID, Decision: decision})
	}()
}

// cancelRequest ends the open request, of which a session has one at most, and returns after its last update.
func (t *transcript) cancelRequest() {
	if t.pending != nil {
		t.pending.cancel()
		<-t.pending.done
		t.pending = nil
	}
}

// decide takes anything but an answer that was on offer as a denial.
func (s *session) decide(ctx context.Context, call protocol.ToolCallUpdate, offered []answerOption) messages.Decision {
	question := protocol.RequestPermissionRequest{SessionId: s.id, ToolCall: call}
	for _, o := range offered {
		question.Options = append(question.Options, o.PermissionOption)
	}
	response, err := s.editor.RequestPermission(ctx, question)
	if err == nil && response.Outcome.Cancelled != nil {
		// This can overtake the editor's cancel, and the model must not go on in between.
		s.conversation.Cancel()
	}
	for _, o := range offered {
		if chosen := response.Outcome.Selected; err == nil && chosen != nil && chosen.OptionId == o.OptionId {
			return o.decision
		}
	}
	return messages.Deny
}
