package actors

import (
	"context"

	"github.com/zettcode/zettcode/internal/logging"
	"github.com/zettcode/zettcode/internal/turn"
	"github.com/zettcode/zettcode/messages"
)

// stepID tells the output of the current step from that of an earlier one, which must be dropped.
type stepID struct {
	run  string
	step int
}

// steps numbers the waits of a run: each model call, batch and round of hooks.
type steps struct {
	actor   *self[sessionMessage]
	ctx     context.Context
	current stepID
}

// next begins a step, and returns the function by which its goroutines report.
func (s *steps) next() (report func(stepOutput)) {
	s.end()
	id := s.current
	return func(output stepOutput) { s.actor.post(stepReported{id, output}) }
}

// end drops all further output of the current step.
func (s *steps) end() { s.current.step++ }

// await makes a step of slow work. After a cancel, which does not wait for it, or a panic, the step's output is the fallback.
func (s *steps) await(fallback stepOutput, work func(notify func(error)) stepOutput) {
	report := s.next()
	notify := func(err error) {
		if err != nil && s.ctx.Err() == nil {
			report(streamed{messages.Notice{Text: err.Error()}})
		}
	}
	unwatch := context.AfterFunc(s.ctx, func() { report(fallback) })
	s.actor.goroutines.Go(func() {
		defer unwatch()
		output := fallback
		notify(logging.Recover(s.ctx, func() error { output = work(notify); return nil }))
		report(output)
	})
}

//sumtype:decl
type stepOutput interface{ toRun() }

type (
	streamed     struct{ event messages.Event }
	toolAnswered struct {
		result   *messages.Message
		activity turn.Activity
		halt     error
	}
	callDenied struct{ messages.Denial }
	// batchEnded has the result for the calls that gave none.
	batchEnded    struct{ missing string }
	notesGathered struct {
		text    string
		reads   []*messages.ToolCall
		blocked []blockedPrompt
		halt    error
	}
	problemsFound struct{ report string }
	// wrappedUp has the objection of the stop hooks, if there is one.
	wrappedUp struct {
		end       turn.End
		objection error
	}
)

func (streamed) toRun()      {}
func (modelOutcome) toRun()  {}
func (toolAnswered) toRun()  {}
func (callDenied) toRun()    {}
func (batchEnded) toRun()    {}
func (notesGathered) toRun() {}
func (problemsFound) toRun() {}
func (wrappedUp) toRun()     {}
