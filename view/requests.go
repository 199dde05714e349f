package view

import (
	"cmp"
	"context"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/panel"
)

// requests shows the approvals and questions that a run waits for.
type requests struct {
	ui     ui
	loop   *loop
	chat   *chat
	panels interface{ ask(panel.Panel) }
	notify func(string)
}

func (r *requests) approve(ctx context.Context, request messages.Approval) messages.Decision {
	return awaitReply(ctx, r, "Approve: "+cmp.Or(request.Command, request.Path), func(reply func(messages.Decision)) panel.Panel {
		return panel.NewApproval(request, func(decision messages.Decision) {
			if decision == messages.Deny {
				r.ui.notice("Denied: %s", plain.Line(cmp.Or(request.Command, request.Path), 200))
			}
			if decision == messages.AllowRun && r.chat.Run != nil {
				r.chat.Run.Auto = true
			}
			reply(decision)
		})
	})
}

func (r *requests) ask(ctx context.Context, question messages.Question) messages.Answer {
	return awaitReply(ctx, r, question.Text, func(reply func(messages.Answer)) panel.Panel {
		return panel.NewQuestion(question, reply)
	})
}

// awaitReply runs off the loop. It shows a panel and waits for its reply, or until the request is withdrawn.
func awaitReply[T any](ctx context.Context, r *requests, subject string, build func(reply func(T)) panel.Panel) (reply T) {
	replies := make(chan T, 1)
	p := build(func(reply T) { replies <- reply })
	r.loop.post(func() {
		r.panels.ask(p)
		r.notify(subject)
	})
	select {
	case reply = <-replies:
	case <-ctx.Done():
		r.loop.post(func() { r.ui.closePanel(p) })
	}
	return reply
}
