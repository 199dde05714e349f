package view

import (
	"cmp"
	"context"
	"time"

	"github.com/zettcode/zettcode/internal/plain"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/view/internal/panel"
)

// pending is the approval or question that the run waits for, or else an offer.
type pending struct {
	panel panel.Panel
	// offered means that nothing waits for the answer. The next run withdraws the panel.
	offered bool
	// focused is false while the user is writing, so that "yes and…" stays a draft and approves nothing.
	focused bool
	// seen means that the panel has been painted. A key that came sooner was not meant for it.
	seen bool
	// typed is when the draft last took a key.
	typed time.Time
}

// typingPause is how long a user with an empty draft still counts as writing.
const typingPause = time.Second

func (a *app) approve(ctx context.Context, request messages.Approval) messages.Decision {
	return awaitReply(ctx, a, "Approve: "+cmp.Or(request.Command, request.Path), func(reply func(messages.Decision)) panel.Panel {
		return panel.NewApproval(request, func(decision messages.Decision) {
			if decision == messages.Deny {
				a.notice("Denied: %s", plain.Line(cmp.Or(request.Command, request.Path), 200))
			}
			if decision == messages.AllowRun && a.chat.run != nil {
				a.chat.run.auto = true
			}
			reply(decision)
		})
	})
}

func (a *app) ask(ctx context.Context, question messages.Question) messages.Answer {
	return awaitReply(ctx, a, question.Text, func(reply func(messages.Answer)) panel.Panel {
		return panel.NewQuestion(question, reply)
	})
}

// awaitReply runs off the loop. It shows a panel and waits for its reply, or until the request is withdrawn.
func awaitReply[T any](ctx context.Context, a *app, subject string, build func(reply func(T)) panel.Panel) (reply T) {
	replies := make(chan T, 1)
	p := build(func(reply T) { replies <- reply })
	a.post(func() {
		a.present(p, false)
		a.notify(subject)
	})
	select {
	case reply = <-replies:
	case <-ctx.Done():
		a.post(func() { a.dismiss(p) })
	}
	return reply
}

func (a *app) present(p panel.Panel, offered bool) {
	a.pending.panel, a.pending.offered, a.pending.seen = p, offered, false
	a.pending.focused = a.draft.Empty() && time.Since(a.pending.typed) > typingPause && a.panels.Top() == nil
}

// waiting reports whether the run waits for the user.
func (a *app) waiting() bool { return a.pending.panel != nil && !a.pending.offered }

// offer shows a panel that comes by itself, or after a while, and so must not take what is being typed.
func (a *app) offer(p panel.Panel) {
	if a.waiting() {
		a.panels.Open(p)
	} else {
		a.present(p, true)
	}
}

func (a *app) withdrawOffer() {
	if a.pending.offered {
		a.dismiss(a.pending.panel)
	}
}

// dismiss closes a panel of either kind.
func (a *app) dismiss(p panel.Panel) {
	a.panels.Close(p)
	if a.pending.panel == p {
		a.pending.panel, a.pending.focused = nil, false
	}
}
