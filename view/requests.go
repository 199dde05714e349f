package view

import (
	"cmp"
	"errors"
	"path/filepath"

	"github.com/zettcode/zettcode"
	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/panel"
)

// requests shows the approval or question that the run waits for, and sends the answer.
type requests struct {
	ui        ui
	ask       func(panel.Panel)
	respond   func(messages.Response) error
	workspace string

	// commands are the session's, by call id. One in the background can want a host long after its call.
	commands map[string]string
	// open is the one request that a session has open at a time.
	open struct {
		session, id string
		panel       panel.Panel
		// denial is the notice for an approval that is denied. A question has none.
		denial string
	}
}

func (r *requests) apply(event messages.Event) {
	if session := event.Metadata().Session; session != r.open.session || r.commands == nil {
		r.ui.closePanel(r.open.panel) // The screen has left its session, and will not hear of its end.
		r.open.session, r.commands = session, map[string]string{}
	}
	switch event := event.(type) {
	case messages.ToolStarted:
		if action := event.Call.Action; action.Kind == messages.ToolExecute {
			r.commands[event.Call.ID] = action.Subject
		}
	case messages.ApprovalRequested:
		approval := event.Approval
		if approval.Host != "" && approval.Agent == "" { // A subagent's calls have ids of their own.
			approval.Command = cmp.Or(approval.Command, r.commands[approval.CallID])
		}
		if relative, err := filepath.Rel(r.workspace, approval.Path); err == nil && filepath.IsLocal(relative) && approval.Path != "" {
			approval.Path = relative
		}
		r.show(event.ID, "Denied: "+plain.Line(approvalSubject(approval), 200), panel.NewApproval(approval, r.send))
	case messages.QuestionAsked:
		r.show(event.ID, "", panel.NewQuestion(event.Question, func(answer messages.Answer) {
			r.send(messages.Response{ID: event.ID, Answer: answer})
		}))
	case messages.RequestResolved:
		if event.ID != r.open.id {
			return
		}
		r.ui.closePanel(r.open.panel)
		if r.open.denial != "" && event.Resolution == messages.Answered && event.Decision == messages.Deny {
			r.ui.notice("%s", r.open.denial)
		}
	}
}

func (r *requests) show(id, denial string, p panel.Panel) {
	r.open.id, r.open.denial, r.open.panel = id, denial, p
	r.ask(p)
}

func (r *requests) send(response messages.Response) {
	if err := r.respond(response); !errors.Is(err, zettcode.ErrNoRequest) { // It may have been withdrawn just now.
		r.ui.report(err)
	}
}

func approvalSubject(approval messages.Approval) string {
	return cmp.Or(approval.Host, approval.Command, approval.Path, approval.Tool)
}
