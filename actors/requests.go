package actors

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zettcode/zettcode/internal/permission"
	"github.com/zettcode/zettcode/messages"
)

// ErrNoRequest refuses a response that comes too late, or has a wrong id.
var ErrNoRequest = errors.New("no approval or question with this id is open. It has been answered or withdrawn")

// Handlers say who answers a session's approvals and questions.
type Handlers struct {
	// Approval and Question may be nil.
	Approval func(context.Context, messages.Approval) messages.Decision
	Question func(context.Context, messages.Question) messages.Answer
	// Manual keeps a request that has no handler open until it is answered. Otherwise it ends once the readers have seen it.
	Manual bool
}

// userRequest is an approval or a question that a call waits for.
type userRequest struct {
	// One of these two is set.
	approval *messages.Approval
	question *messages.Question
	// ctx ends when the call no longer waits.
	ctx   context.Context
	reply reply[messages.RequestResolved]
	// decided is when an approval's verdict read the rules. saved is set once those that the user accepted are in effect.
	decided time.Time
	saved   atomic.Pointer[time.Time]
}

func (r *userRequest) id() string {
	if r.approval != nil {
		return r.approval.ID
	}
	return r.question.ID
}

func (r *userRequest) host() string {
	if r.approval == nil {
		return ""
	}
	return r.approval.Host
}

func (r *userRequest) event() messages.Event {
	if r.approval != nil {
		return messages.ApprovalRequested{Approval: *r.approval}
	}
	return messages.QuestionAsked{Question: *r.question}
}

// handler returns nil if the request has none.
func (r *userRequest) handler(handlers Handlers) func(context.Context) messages.Response {
	switch {
	case r.approval != nil && handlers.Approval != nil:
		return func(ctx context.Context) messages.Response {
			return messages.Response{ID: r.id(), Decision: handlers.Approval(ctx, *r.approval)}
		}
	case r.question != nil && handlers.Question != nil:
		return func(ctx context.Context) messages.Response {
			return messages.Response{ID: r.id(), Answer: handlers.Question(ctx, *r.question)}
		}
	}
	return nil
}

func (r *userRequest) endedBy(resolution messages.Resolution) messages.RequestResolved {
	return messages.RequestResolved{Response: messages.Response{ID: r.id()}, Resolution: resolution}
}

// requestQueue puts requests to the user, one at a time, and keeps what the user has granted.
type requestQueue struct {
	events   *eventBus
	handlers *Handlers
	// background runs a wait beside the actor, which then passes its outcome to resolve.
	background func(wait func() messages.RequestResolved, ifPanic messages.RequestResolved)

	grants messages.Grants
	// refusedHosts are not asked about again in this run, since programs retry.
	refusedHosts map[string]messages.RequestResolved
	waiting      []*userRequest
	// accepted are this run's approvals whose rules the user accepted.
	accepted []*userRequest
	// closeOpen is set while the first of waiting is before the user.
	closeOpen context.CancelFunc
	// handling is held by a handler, which may still run after its request was answered in another way.
	handling sync.Mutex
}

func (q *requestQueue) add(request *userRequest) {
	if q.allowIfAccepted(request) {
		return
	}
	q.waiting = append(q.waiting, request)
	q.openNext()
}

// openNext skips the requests that were withdrawn or granted while they waited.
func (q *requestQueue) openNext() {
	for len(q.waiting) > 0 && q.closeOpen == nil {
		request := q.waiting[0]
		switch refusal, refused := q.refusedHosts[request.host()]; {
		case refused:
			q.pop(refusal)
		case request.ctx.Err() != nil:
			q.pop(request.endedBy(messages.Withdrawn))
		case request.approval != nil && permission.Covers(q.grants, *request.approval):
			q.pop(allowedAhead())
		default:
			q.open(request)
		}
	}
}

func (q *requestQueue) pop(resolved messages.RequestResolved) {
	q.waiting[0].reply.ok(resolved)
	q.waiting = slices.Delete(q.waiting, 0, 1)
}

func (q *requestQueue) open(request *userRequest) {
	var ctx context.Context
	ctx, q.closeOpen = context.WithCancel(request.ctx)
	withdrawn, unattended := request.endedBy(messages.Withdrawn), request.endedBy(messages.Unattended)
	q.background(func() messages.RequestResolved { <-ctx.Done(); return withdrawn }, withdrawn)

	var answer func() messages.RequestResolved
	switch handle := request.handler(*q.handlers); {
	case handle != nil:
		q.events.publish(request.event())
		answer = func() messages.RequestResolved {
			q.handling.Lock()
			defer q.handling.Unlock()
			if ctx.Err() != nil {
				return withdrawn
			}
			return messages.RequestResolved{Response: handle(ctx), Resolution: messages.Answered}
		}
	case q.handlers.Manual:
		q.events.publish(request.event())
		return
	default:
		wait := q.events.offer(request.event())
		answer = func() messages.RequestResolved { wait(ctx); return unattended }
	}
	q.background(answer, unattended)
}

// resolve is the one way in which an open request ends.
func (q *requestQueue) resolve(resolved messages.RequestResolved) error {
	if q.closeOpen == nil || q.waiting[0].id() != resolved.ID {
		return ErrNoRequest
	}
	request, grants := q.waiting[0], q.grants
	if _, err := resolved.Decision.MarshalText(); err != nil {
		resolved.Decision = messages.Deny
	}
	if request.ctx.Err() != nil {
		resolved = request.endedBy(messages.Withdrawn)
	}
	if request.approval != nil {
		grants, resolved.Decision = permission.Grant(grants, *request.approval, resolved.Decision)
	}
	if host := request.host(); host != "" && resolved.Decision == messages.Deny && resolved.Resolution != messages.Withdrawn {
		if q.refusedHosts == nil {
			q.refusedHosts = map[string]messages.RequestResolved{}
		}
		q.refusedHosts[host] = resolved
	}
	q.closeOpen()
	q.closeOpen = nil
	q.events.publish(resolved)
	q.setGrants(grants)
	q.pop(resolved)
	if resolved.Decision == messages.AllowAlways && request.approval != nil {
		q.accepted = append(q.accepted, request)
		q.waiting = slices.DeleteFunc(q.waiting, q.allowIfAccepted)
	}
	q.openNext()
	return nil
}

// allowIfAccepted answers a request that lacks no rules but those which the user has accepted since its verdict.
// A later verdict knew those rules, or the user has removed them again.
func (q *requestQueue) allowIfAccepted(request *userRequest) bool {
	covered := request.approval != nil && len(request.approval.Rules) > 0 && slices.ContainsFunc(q.accepted, func(earlier *userRequest) bool {
		isNew := func(rule string) bool { return !slices.Contains(earlier.approval.Rules, rule) }
		saved := earlier.saved.Load()
		return (saved == nil || request.decided.Before(*saved)) && !slices.ContainsFunc(request.approval.Rules, isNew)
	})
	if covered {
		request.reply.ok(allowedAhead())
	}
	return covered
}

func allowedAhead() messages.RequestResolved {
	return messages.RequestResolved{Response: messages.Response{Decision: messages.Allow}, Resolution: messages.Answered}
}

func (q *requestQueue) setGrants(grants messages.Grants) {
	if !reflect.DeepEqual(grants, q.grants) {
		q.grants = grants
		q.events.publish(messages.GrantsChanged{Grants: grants})
	}
}

// revokeRunGrant ends "all commands of this run".
func (q *requestQueue) revokeRunGrant() {
	grants := q.grants
	grants.RestOfRun = false
	q.setGrants(grants)
}

// endRun withdraws every request.
func (q *requestQueue) endRun() {
	if q.closeOpen != nil {
		q.closeOpen()
		q.closeOpen = nil
		q.events.publish(q.waiting[0].endedBy(messages.Withdrawn))
	}
	for len(q.waiting) > 0 {
		q.pop(q.waiting[0].endedBy(messages.Withdrawn))
	}
	q.refusedHosts, q.accepted = nil, nil
	q.revokeRunGrant()
}

// catchUp returns what a late reader has missed.
func (q *requestQueue) catchUp() (events []messages.Event) {
	if !reflect.ValueOf(q.grants).IsZero() {
		events = append(events, messages.GrantsChanged{Grants: q.grants})
	}
	if q.closeOpen != nil {
		events = append(events, q.waiting[0].event())
	}
	return mapEach(events, q.events.redact)
}
