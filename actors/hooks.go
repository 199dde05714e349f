package actors

import (
	"context"
	"strings"

	"github.com/zettcode/zettcode/internal/logging"
	"github.com/zettcode/zettcode/internal/prompts"
	"github.com/zettcode/zettcode/internal/turn"
	"github.com/zettcode/zettcode/messages"
)

// reminders are what the model or the hooks have yet to be told, with the user's next prompt.
type reminders struct {
	sessionStart bool
	filesRewound bool
}

// attach gathers what the model should read beside new requests. It goes in a note, so that the system prompt never changes.
func (r *run) attach(e turn.Attach) {
	var typed []string
	for _, request := range e.Requests {
		if from := request.From; from != nil {
			r.ceiling, r.hops = r.ceiling.Lower(from.Rights), max(r.hops, from.Hops)
			// The user approved the rest of a run that had only their own requests.
			r.requests.revokeRunGrant()
		} else {
			// Mail gets no hook, or it could pull in what its mentions name.
			typed = append(typed, request.Text())
		}
	}
	notes, greet := r.takeReminders()
	hooks, session := r.Hooks, r.conversation.info.ID
	if !r.Spec.PromptHooks {
		typed = nil
	}
	r.await(notesGathered{}, func(notify func(error)) stepOutput {
		add := func(text string, err error) {
			notify(err)
			if text != "" {
				notes = append(notes, r.options.Secrets.Clean(text))
			}
		}
		if greet && hooks.SessionStart != nil {
			add(hooks.SessionStart(r.ctx, session))
		}
		for _, prompt := range typed {
			if hooks.Prompt != nil {
				add(hooks.Prompt(r.ctx, session, prompt))
			}
		}
		<-r.scan.ready.Done()
		return notesGathered{strings.Join(notes, "\n\n")}
	})
}

func (r *run) takeReminders() (notes []string, sessionStart bool) {
	if !r.Spec.UserTurn {
		return nil, false
	}
	if r.conversation.info.Plan || r.ceiling.Plan {
		notes = append(notes, prompts.PlanNote)
	}
	if r.reminders.filesRewound {
		notes = append(notes, prompts.RewindNote)
	}
	sessionStart = r.reminders.sessionStart
	*r.reminders = reminders{}
	return notes, sessionStart
}

// wrapUp lets the checkpoints catch up and the hooks see the run's end, before the user has the files back.
// It reports whether the end has to wait for that.
func (r *run) wrapUp(end turn.End) bool {
	settle, stop := r.usedTools, r.Hooks.Stop
	if !r.Spec.UserTurn || r.wrappedUp || r.ctx.Err() != nil || !settle && stop == nil {
		return false
	}
	r.wrappedUp = true
	r.stopWorking()
	result := messages.Result{Text: end.Text, SessionID: r.conversation.info.ID, Stop: end.Stop, Usage: r.usage}
	r.await(wrappedUp{end}, func(notify func(error)) stepOutput {
		if settle {
			notify(r.checkpoints.Settle(r.ctx))
		}
		if stop != nil {
			notify(stop(r.ctx, result))
		}
		return wrappedUp{end}
	})
	return true
}

// await makes a step of slow work. After a cancel, which does not wait for it, or a panic, the step's output is the fallback.
func (r *run) await(fallback stepOutput, work func(notify func(error)) stepOutput) {
	report := r.nextStep()
	notify := func(err error) {
		if err != nil && r.ctx.Err() == nil {
			report(streamed{messages.Notice{Text: err.Error()}})
		}
	}
	unwatch := context.AfterFunc(r.ctx, func() { report(fallback) })
	r.actor.goroutines.Go(func() {
		defer unwatch()
		output := fallback
		notify(logging.Recover(r.ctx, func() error { output = work(notify); return nil }))
		report(output)
	})
}
