package actors

import (
	"context"
	"slices"

	"github.com/zettcode/zettcode/messages"
)

// userRequest is an approval or a question that waits for the user.
type userRequest struct {
	approval *messages.Approval
	question *messages.Question
	// ctx ends when the call no longer waits.
	ctx   context.Context
	reply reply[response]
	// event and withdraw are set once the user has been asked.
	event    messages.Event
	withdraw context.CancelFunc
}

type response struct {
	decision messages.Decision
	answer   messages.Answer
	// nobody means that there was no one to ask.
	nobody bool
}

// userRequests is what a session has to ask, one thing at a time, and what it has been allowed.
type userRequests struct {
	queue []*userRequest
	// allowAll lasts for the run, and commands for as long as the session is open.
	allowAll bool
	commands map[string]bool
}

// open returns the event of the userRequest that waits for the user, if one does.
func (q *userRequests) open() []messages.Event {
	if len(q.queue) == 0 {
		return nil
	}
	return []messages.Event{q.queue[0].event}
}

func (q *userRequests) covers(approval *messages.Approval) bool {
	return approval != nil && approval.Repeatable && (q.allowAll || q.commands[approval.Command])
}

func (q *userRequests) remember(approval *messages.Approval, decision messages.Decision) {
	switch {
	case approval == nil || !approval.Repeatable:
	case decision == messages.AllowRun:
		q.allowAll = true
	case decision == messages.AllowCommand:
		if q.commands == nil {
			q.commands = map[string]bool{}
		}
		q.commands[approval.Command] = true
	}
}

func (s *session) inquire(i *userRequest) {
	if s.run == nil {
		i.reply.ok(response{nobody: true})
		return
	}
	s.userRequests.queue = append(s.userRequests.queue, i)
	s.presentNext()
}

func (s *session) settle(i *userRequest, r response) {
	q := &s.userRequests
	if len(q.queue) == 0 || q.queue[0] != i {
		return
	}
	q.queue = slices.Delete(q.queue, 0, 1)
	q.remember(i.approval, r.decision)
	if i.withdraw != nil {
		i.withdraw()
	}
	i.reply.ok(r)
	s.presentNext()
}

// presentNext puts the first userRequest to the handler, or else to the reader of the run's stream, or else denies it.
func (s *session) presentNext() {
	q := &s.userRequests
	if len(q.queue) == 0 || q.queue[0].withdraw != nil {
		return
	}
	i := q.queue[0]
	switch {
	case i.ctx.Err() != nil:
		s.settle(i, response{})
		return
	case q.covers(i.approval):
		s.settle(i, response{decision: messages.Allow})
		return
	}
	var ctx context.Context
	ctx, i.withdraw = context.WithCancel(i.ctx)
	respond := func(r response) { s.post(answered{i, r}) }
	context.AfterFunc(ctx, func() { respond(response{}) })

	var handler func() response
	if i.approval != nil {
		i.event = messages.Bind(messages.ApprovalRequested{Approval: *i.approval}, responder(respond))
		if handle := s.options.OnApproval; handle != nil {
			handler = func() response { return response{decision: handle(ctx, *i.approval)} }
		}
	} else {
		i.event = messages.Bind(messages.QuestionAsked{Question: *i.question}, responder(respond))
		if handle := s.options.OnQuestion; handle != nil {
			handler = func() response { return response{answer: handle(ctx, *i.question)} }
		}
	}
	s.publish(i.event)
	unanswered := func() { respond(response{nobody: true}) }
	switch {
	case handler != nil:
		var r response
		s.work(func() error { r = handler(); return nil }, func(error) sessionMessage { return answered{i, r} })
	case s.run.subscription != nil:
		s.run.subscription.then(unanswered)
	default:
		unanswered()
	}
}

// dropInquiries ends those of a run that is over.
func (s *session) dropInquiries() {
	for _, i := range s.userRequests.queue {
		if i.withdraw != nil {
			i.withdraw()
		}
		i.reply.ok(response{})
	}
	s.userRequests.queue, s.userRequests.allowAll = nil, false
}

type responder func(response)

func (r responder) Respond(got messages.Response) error {
	r(response{decision: got.Decision, answer: got.Answer})
	return nil
}
