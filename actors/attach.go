package actors

import (
	"context"
	"strings"

	"github.com/zettcode/zettcode/actors/internal/turn"
	"github.com/zettcode/zettcode/messages"
)

const (
	planNote = "[Plan mode is on for this request: every change is refused. Investigate with the tools that only read, " +
		"then present a concrete plan: the files, the steps, and how you will check the result. The user will accept it or ask for changes.]"
	rewindNote = "[The user has put files back to an earlier or later state, so some of the changes above may not be there. Read files again before you rely on them.]"
)

// attach gathers what the model should read beside new requests. It is a note, so that the system prompt never changes.
func (s *session) attach(e turn.Attach) {
	r, id := s.run, s.id
	for _, request := range e.Requests {
		if from := request.From; from != nil {
			r.ceiling, r.hops = r.ceiling.Lower(from.Rights), max(r.hops, from.Hops)
			// The user approved the rest of a run that had only their own requests.
			s.userRequests.allowAll = false
		}
	}
	var notes []string
	greets := !s.greeted && r.Kind == messages.RunPrompt
	if r.Kind == messages.RunPrompt {
		if s.sender().Rights.Plan {
			notes = append(notes, planNote)
		}
		if s.filesRewound {
			notes = append(notes, rewindNote)
		}
		s.greeted, s.filesRewound = true, false
	}
	hooks := r.Hooks
	if s.profile != nil || hooks.Prompt == nil && (!greets || hooks.SessionStart == nil) {
		s.apply(s.machine.Attached(strings.Join(notes, "\n\n")))
		return
	}
	s.await(func(ctx context.Context, notify func(error)) {
		add := func(text string, err error) {
			if notify(err); text != "" {
				notes = append(notes, text)
			}
		}
		if greets && hooks.SessionStart != nil {
			add(hooks.SessionStart(ctx, id))
		}
		for _, request := range e.Requests {
			// Mail must not pull in what its mentions name.
			if hooks.Prompt != nil && request.From == nil {
				add(hooks.Prompt(ctx, id, request.Text()))
			}
		}
	}, func(finished bool) {
		text := ""
		if finished {
			text = strings.Join(notes, "\n\n")
		}
		s.apply(s.machine.Attached(text))
	})
}

// wrapUp lets the hooks see the run's end, and the checkpoints catch up, before the user has the files back.
func (s *session) wrapUp(end turn.End) {
	r := s.run
	usedTools := r.usedTools
	if r.Hooks.Stop == nil && !usedTools || r.Kind != messages.RunPrompt || s.profile != nil || r.ctx.Err() != nil || r.wrappedUp {
		s.finish(end)
		return
	}
	r.wrappedUp = true
	result := messages.Result{Text: end.Text, SessionID: s.id, Stop: end.Stop, Usage: r.usage}
	s.await(func(ctx context.Context, notify func(error)) {
		if usedTools {
			notify(s.checkpoints.Settle(ctx))
		}
		if r.Hooks.Stop != nil {
			notify(r.Hooks.Stop(ctx, result))
		}
	}, func(bool) { s.finish(end) })
}

// await makes a step of slow work. A cancel does not wait for it.
func (s *session) await(work func(ctx context.Context, notify func(error)), then func(finished bool)) {
	s.step++
	step, ctx := s.step, s.run.ctx
	notify := func(err error) {
		if err != nil && ctx.Err() == nil {
			s.post(streamed{step, messages.Notice{Text: err.Error()}})
		}
	}
	unwatch := context.AfterFunc(ctx, func() { s.post(awaited{step, func() { then(false) }}) })
	s.work(func() error {
		defer unwatch()
		work(ctx, notify)
		return nil
	}, func(err error) sessionMessage {
		notify(err)
		return awaited{step, func() { then(true) }}
	})
}
