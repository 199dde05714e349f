package actors

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/actors/internal/turn"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
)

// The errors of a request that comes at the wrong time.
var (
	ErrBusy = errors.New("the session is busy with a run. Wait for its end, steer it, or use another session")
	ErrIdle = errors.New("no run is under way to steer. Send a prompt instead")
)

// order is a request for a run, or for steering one.
type order struct {
	Request
	limits turn.Limits
	// subscription gets the events of this run alone. It may be nil.
	subscription *subscription
}

// run is what the session knows of its run, beside the state machine.
type run struct {
	*order
	ctx    context.Context
	cancel context.CancelCauseFunc
	usage  messages.Usage
	// toolbox is what the last request offered.
	toolbox   *Toolbox
	usedTools bool
	// wrappedUp means that the hooks have been told of its end.
	wrappedUp bool
	// ceiling and hops come from the mail that the run has read.
	ceiling messages.Rights
	hops    int
	// text and reasoning are the reply in flight, and open the calls that have been reported as started.
	text, reasoning strings.Builder
	open            []*messages.ToolCall
	// tasks has the latest word of each open call that is a task.
	tasks map[string]messages.SubagentUpdated
	// waiting is the steering that has been reported as queued, and not as taken.
	waiting []messages.Event
	// unstored is what the user sent and is not in the store yet.
	unstored []*messages.Message
	// failure is the store's. The machine's further effects are then void.
	failure error
}

func (s *session) submit(o *order) error {
	switch {
	case s.closing:
		return ErrClosed
	case o.BusyPolicy == OnlySteer && !s.machine.Steerable():
		return ErrIdle
	case s.run == nil:
		s.begin(o)
	case o.Kind == messages.RunAside:
		if len(s.asides) >= turn.MostWaiting {
			return turn.ErrSteeringFull
		}
		s.asides = append(s.asides, o)
	case o.BusyPolicy == OnlyStart:
		return ErrBusy
	default:
		if err := s.machine.Steer(o.Prompts[0]); err != nil {
			return err
		}
		s.latest = o.Setup
		s.publish(messages.SteeringQueued{Message: o.Prompts[0]})
	}
	return nil
}

func (s *session) begin(o *order) {
	s.run = &run{order: o, tasks: map[string]messages.SubagentUpdated{}, ceiling: messages.Rights{Level: messages.PermissionFull}}
	if o.site == nil {
		o.site = s.home
	}
	if o.Kind == messages.RunPrompt && s.profile == nil {
		s.checkpoints.Warm()
	}
	s.run.ctx, s.run.cancel = context.WithCancelCause(s.life)
	s.publish(messages.RunStarted{Kind: o.Kind})
	s.publish(s.notices...)
	s.notices = nil
	s.apply(s.machine.Start(turn.Start{Kind: o.Kind, Limits: o.limits, Prompts: o.Prompts, Command: o.Command, Focus: o.Focus}))
}

func (s *session) cancel(only *subscription, cause error) {
	if r := s.run; r != nil && (only == nil || only == r.subscription) {
		r.cancel(cause)
		s.machine.Cancel()
	}
	if only != nil {
		s.dropAsides(only, cause)
	}
}

// dropAsides ends the waiting asides, or only that of one subscription, and returns those that nobody waits for.
func (s *session) dropAsides(only *subscription, cause error) (unread []*messages.Message) {
	s.asides = slices.DeleteFunc(s.asides, func(o *order) bool {
		switch {
		case only != nil && only != o.subscription:
			return false
		case o.subscription == nil:
			unread = append(unread, o.Prompts...)
		default:
			result := messages.Result{SessionID: s.id, Stop: messages.StopCancelled, Unread: o.Prompts}
			o.subscription.send(messages.Finished{Result: result, Err: &messages.RunError{Stop: result.Stop, Err: cause}})
			o.subscription.close()
		}
		return true
	})
	return unread
}

// finish ends the run and starts what has waited for it.
func (s *session) finish(end turn.End) {
	if r := s.run; end.Stop != messages.StopDone || r.ctx.Err() != nil {
		if effects := s.machine.KeepMail(); effects != nil {
			s.apply(append(effects, end))
			return
		}
	}
	if next := s.conclude(end); len(next) > 0 {
		s.publish(messages.SteeringTaken{Count: len(next)})
		s.begin(&order{Request: Request{Setup: s.latest, Kind: messages.RunPrompt, Prompts: next}, limits: s.latest.limits()})
	} else if len(s.asides) > 0 {
		aside := s.asides[0]
		s.asides = s.asides[1:]
		s.begin(aside)
	}
}

// conclude reports the run's end. It returns the messages that came too late for a run that ended well.
func (s *session) conclude(end turn.End) (next []*messages.Message) {
	r := s.run
	s.step++
	s.dropInquiries()
	for _, call := range slices.Clone(r.open) {
		s.publish(stored(call.Failure(messages.Unanswered))...)
	}
	finished := messages.Finished{Result: messages.Result{Text: end.Text, SessionID: s.id, Stop: end.Stop, Usage: r.usage, Unread: r.unstored}}
	if r.text.Len() > 0 {
		finished.Text = r.text.String()
	}
	switch waiting := s.machine.Reset(); {
	case r.ctx.Err() != nil:
		finished.Unread = slices.Concat(finished.Unread, waiting, s.dropAsides(nil, context.Cause(r.ctx)))
	case end.Stop != messages.StopDone:
		finished.Unread = append(finished.Unread, waiting...)
	default:
		next = waiting
	}
	if end.Stop != messages.StopDone {
		finished.Err = r.explain(end, finished.Text)
	}
	s.publish(finished)
	if r.subscription != nil {
		r.subscription.close()
	}
	r.cancel(nil)
	s.run = nil
	return next
}

func (r *run) explain(end turn.End, partial string) *messages.RunError {
	if end.Stop == messages.StopCancelled {
		end.Err = context.Cause(r.ctx)
	}
	failure, fromProvider := errors.AsType[*providers.Error](end.Err)
	return &messages.RunError{Stop: end.Stop, Retryable: fromProvider && failure.Retryable(), Partial: partial, Err: end.Err}
}

// observe passes an event to the run's reader, and notes what a late reader or a sudden end needs.
func (r *run) observe(event messages.Event) {
	if r.subscription != nil {
		r.subscription.send(event)
	}
	switch event := event.(type) {
	case messages.TextDelta:
		r.text.WriteString(event.Text)
	case messages.ReasoningDelta:
		r.reasoning.WriteString(event.Text)
	case messages.Retrying, messages.Replied:
		r.text.Reset()
		r.reasoning.Reset()
	case messages.ToolStarted:
		r.open = append(r.open, event.Call)
	case messages.SteeringQueued:
		r.waiting = append(r.waiting, event)
	case messages.SteeringTaken:
		r.waiting = r.waiting[event.Count:]
	case messages.SubagentUpdated:
		r.tasks[event.CallID] = event
	case messages.ToolFinished:
		delete(r.tasks, event.CallID)
		r.open = slices.DeleteFunc(r.open, func(call *messages.ToolCall) bool { return call.ID == event.CallID })
	}
}

// sofar returns the events of the run that the store does not hold.
func (r *run) sofar() []messages.Event {
	events := []messages.Event{messages.RunStarted{Kind: r.Kind}}
	if r.Command != nil && len(r.open) > 0 {
		events = append(events, messages.ToolStarted{Call: r.Command})
	}
	for _, task := range r.tasks {
		events = append(events, task)
	}
	if r.reasoning.Len() > 0 {
		events = append(events, messages.ReasoningDelta{Text: r.reasoning.String()})
	}
	if r.text.Len() > 0 {
		events = append(events, messages.TextDelta{Text: r.text.String()})
	}
	return append(events, r.waiting...)
}

// The errors of the state machine that reach the SDK.
var (
	ErrSteeringFull     = turn.ErrSteeringFull
	ErrTooLong          = turn.ErrTooLong
	ErrNothingToCompact = turn.ErrNothingToCompact
)
