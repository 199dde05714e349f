package actors

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zettcode/zettcode/internal/prompts"
	"github.com/zettcode/zettcode/internal/turn"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins"
)

// reminders are what the model or the hooks have yet to be told, with the user's next prompt.
type reminders struct {
	// resumed is for the hook at the session's start.
	sessionStart, resumed bool
	filesRewound          bool
}

// attach gathers what the model should read beside new requests. It goes in a note, so that the system prompt never changes.
// The step ends no sooner than the scan of the workspace.
func (r *runScope) attach(e turn.Attach, scanned <-chan struct{}) {
	var typed []*messages.Message
	for _, request := range e.Requests {
		if from := request.From; from != nil {
			r.ceiling, r.hops = r.ceiling.Lower(from.Rights), max(r.hops, from.Hops)
			// The user approved the rest of a run that had only their own requests.
			r.requests.revokeRunGrant()
		} else if r.Spec.PromptHooks {
			// Mail gets no hook, or it could pull in what its mentions name.
			typed = append(typed, request)
		}
	}
	described := r.describe()
	ctx := plugins.WithRun(r.ctx, described)
	notes, greet := r.takeReminders()
	hooks, session, toolbox := r.Hooks, r.conversation.info.ID, r.toolbox
	if hooks.Prompt == nil {
		hooks.Prompt = func(context.Context, string, string) (string, error) { return "", nil }
	}
	r.steps.await(notesGathered{}, func(notify func(error)) stepOutput {
		var gathered notesGathered
		if greet && hooks.SessionStart != nil {
			text, err := hooks.SessionStart(ctx, session)
			said := objectionsIn(err)
			notify(errors.Join(said.block, said.failure))
			notes, gathered.halt = append(notes, text), said.halt
		}
		for _, prompt := range typed {
			described.Written = prompt.Written()
			text, err := hooks.Prompt(plugins.WithRun(r.ctx, described), session, prompt.Text())
			said := objectionsIn(err)
			notify(said.failure)
			switch {
			case said.halt != nil:
				gathered.blocked, gathered.halt = append(gathered.blocked, blockedPrompt{prompt, said.halt}), said.halt
			case said.block != nil:
				gathered.blocked = append(gathered.blocked, blockedPrompt{prompt, fmt.Errorf("a hook blocked the prompt: %w", said.block)})
			default:
				reads, leftOut := toolbox.attachments(ctx, r.env.Location().Dir, described.Written)
				notify(leftOut)
				notes, gathered.reads = append(notes, text), append(gathered.reads, reads...)
			}
		}
		<-scanned
		gathered.text = r.options.Secrets.Clean(strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), "\n\n"))
		return gathered
	})
}

type blockedPrompt struct {
	prompt *messages.Message
	cause  error
}

func (r *runScope) takeReminders() (notes []string, sessionStart bool) {
	if r.Spec.Aside {
		return []string{prompts.AsideNote}, false
	}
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
