package zettcode

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zettcode/zettcode/actors"
	"github.com/zettcode/zettcode/internal/agent"
	"github.com/zettcode/zettcode/internal/models"
	"github.com/zettcode/zettcode/messages"
)

// maxUnsent is how many replies may wait for a slow reader before inputs wait too.
const maxUnsent = 10_000

// inputLoop carries out the inputs of one conversation. It never waits for the reader, so a cancel or an answer
// gets through to a run whose events nobody reads, and a program that writes before it reads cannot deadlock.
type inputLoop struct {
	session *Session
	// options are those of every run, so all share one budget.
	options agent.Options
	end     context.CancelCauseFunc

	waiting promptQueue
	// run has the events of the run under way, up to its Finished, and is nil between runs.
	run   <-chan Event
	runID string
	// approval and question are the id of the open request, if it is of that kind.
	approval, question string

	unsent []Event
	seq    int
}

func newInputLoop(s *Session, options agent.Options, end context.CancelCauseFunc) (*inputLoop, error) {
	settings, err := s.Settings()
	if err != nil {
		return nil, err
	}
	l := &inputLoop{session: s, options: options, end: end}
	settings.Check = s.client.builder.Settings.Secrets.RedactWords(settings.Check)
	l.emit(messages.SettingsChanged{Settings: settings})
	l.setUnattended(options.Unattended)
	return l, nil
}

func (l *inputLoop) serve(ctx context.Context, inputs <-chan messages.Input, out chan<- Event) {
	defer close(out)
	defer l.session.UseHandlers(Handlers{}) //nolint:errcheck // It fails only for a closed session.
	for ended := ctx.Done(); ; {
		for l.run == nil && len(l.waiting.prompts) > 0 {
			l.start(ctx, l.waiting.pop())
		}
		if inputs == nil && l.run == nil && len(l.unsent) == 0 {
			return
		}
		// A nil channel switches its case off. The run's events stay in the session while the reader is behind, where deltas are merged.
		in, run, send, next := inputs, l.run, chan<- Event(nil), Event(nil)
		if len(l.unsent) > 0 {
			run, send, next = nil, out, l.unsent[0]
		}
		if len(l.unsent) >= maxUnsent {
			in = nil
		}
		select {
		case send <- next:
			l.unsent[0], l.unsent = nil, l.unsent[1:]
		case event := <-run:
			l.forward(event)
		case input, more := <-in:
			if more {
				l.carryOut(input)
			} else {
				inputs = nil
				l.setUnattended(true)
			}
		case <-ended:
			ended, inputs = nil, nil
			l.rejectWaiting()
		}
	}
}

// setUnattended says whether requests are denied at once, or wait for an input.
func (l *inputLoop) setUnattended(on bool) {
	l.options.Unattended = on
	_ = l.session.UseHandlers(Handlers{Manual: !on}) // A closed session rejects the next input.
	l.abandonIfUnattended()
}

func (l *inputLoop) abandonIfUnattended() {
	if open := l.approval + l.question; open != "" && l.options.Unattended {
		l.session.actor.Abandon(open)
	}
}

func (l *inputLoop) carryOut(input messages.Input) {
	var err error
	switch input := input.(type) {
	case messages.PromptInput:
		if err = l.waiting.push(input); err == nil {
			return // The reply comes with its turn.
		}
	case messages.SteerInput:
		err = l.session.Steer(input.Text, pictures(input.Images)...)
	case messages.ApprovalInput:
		err = l.respond(messages.Response{ID: input.Request, Decision: input.Decision, Reason: input.Reason}, l.question, `a question. Send an "answer"`)
	case messages.AnswerInput:
		err = l.respond(messages.Response{ID: input.Request, Answer: input.Answer}, l.approval, `an approval. Send an "approval"`)
	case messages.CancelInput:
		l.session.Cancel()
		defer l.rejectWaiting()
	case messages.InvalidInput:
		err = input.Err
	default:
		l.reply(messages.InputMeta{}, fmt.Errorf("%T is not an input. Send a value of one of messages.InputTypes", input))
		return
	}
	l.reply(input.Metadata(), err)
}

// respond refuses a response to the open request of the other kind, which the session would take for a no.
func (l *inputLoop) respond(response messages.Response, otherKind, advice string) error {
	if otherKind != "" && response.ID == otherKind {
		return errors.New("this request is " + advice)
	}
	return l.session.Respond(response)
}

// start returns when the run has begun or was refused, so that the next input finds it under way.
func (l *inputLoop) start(ctx context.Context, prompt messages.PromptInput) {
	options := l.options
	options.Plan = options.Plan || prompt.Plan
	events := make(chan Event)
	var refusal error
	go func() {
		defer close(events)
		for event, err := range l.session.run(ctx, func() (actors.Request, error) { return l.request(ctx, options, prompt) }) {
			if event == nil {
				refusal = err
				return
			}
			events <- event
		}
	}()
	first, began := <-events
	switch {
	case began:
		l.run, l.runID = events, first.Metadata().Run
		l.reply(prompt.InputMeta, nil)
		l.forward(first)
	case ctx.Err() != nil:
		l.reply(prompt.InputMeta, errNotStarted)
	default:
		l.reply(prompt.InputMeta, refusal)
	}
}

func (l *inputLoop) request(ctx context.Context, options agent.Options, prompt messages.PromptInput) (actors.Request, error) {
	if err := options.Budget.Check(); err != nil {
		return actors.Request{}, err
	}
	expanded, err := l.session.client.ExpandPart(ctx, messages.Text(prompt.Text))
	if err != nil {
		return actors.Request{}, err
	}
	parts := slices.Insert(pictures(prompt.Images), 0, expanded)
	return l.session.checkedPrompt(ctx, options, "", parts...)
}

var errNotStarted = errors.New("the prompt was cancelled before its turn")

func (l *inputLoop) rejectWaiting() {
	for len(l.waiting.prompts) > 0 {
		l.reply(l.waiting.pop().InputMeta, errNotStarted)
	}
}

func (l *inputLoop) forward(event Event) {
	l.emit(event)
	switch event := event.(type) {
	case messages.ApprovalRequested:
		l.approval = event.ID
		l.abandonIfUnattended()
	case messages.QuestionAsked:
		l.question = event.ID
		l.abandonIfUnattended()
	case messages.RequestResolved:
		l.approval, l.question = "", ""
	case messages.Finished:
		// The next input must find the session idle.
		for range l.run {
		}
		l.run, l.runID = nil, ""
	}
}

func (l *inputLoop) reply(to messages.InputMeta, err error) {
	if err == nil {
		l.emit(messages.InputAccepted{ID: to.ID, Line: to.Line})
		return
	}
	text := l.session.client.builder.Settings.Secrets.Redact(err.Error())
	if to.Line > 0 {
		text = fmt.Sprintf("line %d: %s", to.Line, text)
	}
	l.emit(messages.InputRejected{ID: to.ID, Line: to.Line, Code: rejection(err), Error: text})
	if errors.Is(err, ErrClosed) {
		l.end(err)
	}
}

// emit numbers the events of all runs as one sequence.
func (l *inputLoop) emit(event Event) {
	l.seq++
	l.unsent = append(l.unsent, messages.WithMeta(event, messages.Meta{Session: l.session.ID(), Run: l.runID, Seq: l.seq}))
}

func pictures(files [][]byte) (parts []messages.Part) {
	for _, file := range files {
		parts = append(parts, messages.Picture(file))
	}
	return parts
}

func rejection(err error) messages.Rejection {
	switch {
	case errors.Is(err, ErrIdle):
		return messages.RejectedIdle
	case errors.Is(err, ErrNoRequest):
		return messages.RejectedNoRequest
	case errors.Is(err, ErrSteeringFull), errors.Is(err, errQueueFull):
		return messages.RejectedFull
	case errors.Is(err, errNotStarted), errors.Is(err, ErrClosed):
		return messages.RejectedCancelled
	case errors.Is(err, models.ErrBudget):
		return messages.RejectedMaxCost
	default:
		return messages.RejectedInvalid
	}
}
