package actors

import (
	"context"
	"crypto/rand"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/zettcode/zettcode/internal/logging"
	"github.com/zettcode/zettcode/internal/spending"
	"github.com/zettcode/zettcode/internal/store"
	"github.com/zettcode/zettcode/internal/turn"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/tools"
)

// run carries out the state machine's effects, from a request to its end. It lives inside the session actor.
type run struct {
	*runScope
	model  modelCalls
	scan   bearingsScan
	wrapUp wrapUp

	id     string
	began  time.Time
	cancel context.CancelCauseFunc
	usage  messages.Usage
	// spending divides the usage of the latest model call.
	spending messages.Spending
	// unstored is what the user sent and is not in the store yet.
	unstored []*messages.Message
	denied   []messages.Denial
	// storeErr voids the machine's further effects.
	storeErr error
}

func newID() string { return strings.ToLower(rand.Text()[:12]) }

func newRun(request *runRequest, deps runDeps) *run {
	r := &run{runScope: &runScope{runRequest: request, runDeps: deps}, id: newID(), began: time.Now()}
	r.ceiling = messages.Rights{Level: messages.PermissionFull, ReadOnly: request.Spec.ReadOnly || request.ReadOnly, Plan: request.Plan}
	r.ctx, r.cancel = context.WithCancelCause(logging.With(deps.actor.life, slog.String("session", deps.conversation.info.ID), slog.String("run", r.id)))
	r.steps = steps{actor: deps.actor, ctx: r.ctx, current: stepID{run: r.id}}
	r.model.runScope, r.scan.runScope, r.wrapUp.runScope = r.runScope, r.runScope, r.runScope
	r.wrapUp.working, r.wrapUp.stopWorking = context.WithCancel(r.ctx)
	return r
}

func (r *run) start() {
	if r.Spec.UserTurn {
		r.checkpoints.Warm()
	}
	r.events.startRun(r.id, r.Spec.Kind, r.reader)
	r.scan.start()
	r.apply(r.conversation.machine.Start(turn.Start{
		Spec: r.Spec, ID: r.id, Limits: r.limits, Prompts: r.Prompts, Commands: mapEach(r.Commands, r.options.Secrets.RedactCall), Focus: r.options.Secrets.Redact(r.Focus),
	}))
}

func (r *run) receive(id stepID, output stepOutput) {
	if id != r.steps.current {
		return
	}
	machine := r.conversation.machine
	switch o := output.(type) {
	case streamed:
		r.events.publish(o.event)
		return
	case toolAnswered:
		machine.Did(o.activity)
		machine.Halt(o.halt)
		r.apply(machine.Resulted(o.result))
		return
	case callDenied:
		if !slices.Contains(r.denied, o.Denial) { // A command may try a host many times.
			r.denied = append(r.denied, o.Denial)
		}
		return
	case modelOutcome:
		r.apply(r.takeOutcome(o))
	case batchEnded:
		machine.Observe(r.scan.known())
		r.apply(machine.BatchEnded(o.missing))
	case notesGathered:
		machine.Observe(r.scan.known())
		for _, blocked := range o.blocked {
			r.apply(machine.Withdraw(blocked.prompt, blocked.cause))
		}
		machine.Halt(o.halt)
		r.apply(machine.Attached(o.text, o.reads...))
	case problemsFound:
		r.apply(machine.ProblemsFound(o.report))
	case wrappedUp:
		r.apply(r.wrapUp.finish(o))
	}
	r.steps.end() // That was the step's last output.
}

func (r *run) apply(effects []turn.Effect) {
	for _, effect := range effects {
		if record, ok := effect.(turn.Record); ok {
			for _, message := range record.Messages {
				if message.IsRequest() {
					r.unstored = append(r.unstored, message)
				}
			}
		}
		r.conversation.enqueue(func() {
			if r.storeErr == nil {
				r.perform(effect)
			}
		})
	}
}

func (r *run) perform(effect turn.Effect) {
	switch e := effect.(type) {
	case turn.Record:
		r.record(e)
	case turn.Publish:
		r.events.publish(e.Event)
	case turn.Attach:
		r.attach(e, r.scan.ready.Done())
	case turn.CallModel:
		r.model.call(e, r.wrapUp.usedTools)
	case turn.Summarise:
		r.model.summarise(e)
	case turn.RunTools:
		r.runTools(e)
	case turn.AwaitProblems:
		r.awaitProblems()
	case turn.End:
		r.end(e)
	}
}

func (r *run) record(e turn.Record) {
	if len(e.Messages) == 0 && e.Usage.TotalTokens() == 0 {
		return
	}
	for _, message := range e.Messages {
		if message.Role != messages.RoleTool {
			message.Choice, message.Deny, message.Check = r.Choice, r.Deny, r.SessionCheck
		}
	}
	charge := store.Charge{Model: r.Model.Name(), Usage: e.Usage, Spending: r.spending}
	r.conversation.record(e, charge, func(err error) {
		if err != nil {
			r.storeErr = err
			r.cancel(err)
			r.ended(turn.End{Stop: messages.StopError, Err: err})
			return
		}
		r.usage = r.usage.Add(e.Usage)
		if r.parent != nil && e.Usage.TotalTokens() > 0 {
			charge.Spending = spending.OfSubagent(charge.Usage, charge.Spending)
			r.parent.report(subagentSpent{charge})
		}
		r.unstored = slices.DeleteFunc(r.unstored, func(message *messages.Message) bool { return slices.Contains(e.Messages, message) })
		if slices.ContainsFunc(e.Messages, func(m *messages.Message) bool { return m.Role == messages.RoleAssistant && m.Kind == "" }) {
			r.answered(r)
		}
	})
}

func (r *run) runTools(e turn.RunTools) {
	r.wrapUp.usedTools = true
	b := &batch{
		services: r.services, working: r.wrapUp.working, setup: r.Setup, calls: e.Calls, toolbox: r.toolbox, hooks: r.Hooks, run: r.describe(), seen: r.conversation.seen,
		owner: owner{r.conversation.info.ID, r.conversation.info.Parent}, subagentSlots: r.subagentSlots, recorder: r.recorder,
		guard:  guard{options: r.options, env: r.env, session: r.actor.ref, parent: r.parent},
		report: r.steps.next(), originals: r.model.originals, unattended: r.unattended(), problems: r.conversation.problems,
	}
	b.guard.report = b.report
	if r.parent != nil {
		b.guard.agent = r.parent.description
	}
	if e.Own {
		b.toolbox, b.hooks, b.guard.trusted = r.commandTools(), plugins.Hooks{}, r.Spec.Trusted || r.trustsCheck()
		written := r.Commands
		if r.Check != nil {
			written = []*messages.ToolCall{r.Check}
		}
		b.originals = originalArguments{}
		for i, call := range e.Calls {
			b.originals[call] = written[i].Arguments
		}
	}
	if e.InOrder {
		b.setup = new(*r.Setup)
		b.setup.Sequential = true
	}
	if r.Spec.Aside {
		b.seen, b.toolbox = new(tools.Seen), b.toolbox.forAside()
	}
	if r.Spec.UserTurn {
		b.recorder = recorder{r.checkpoints, b.owner.session, r.checkpointTurn()}
	}
	spawnExecutor(r.ctx, r.actor.parent, b)
}

// checkpointTurn is that of the last prompt, since a rewind to before any of the run's prompts must cover its changes.
func (r *run) checkpointTurn() int { return r.Prompts[len(r.Prompts)-1].Seq }
