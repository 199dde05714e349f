package actors

import (
	"context"
	"slices"

	"github.com/zettcode/zettcode/actors/internal/turn"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/tools"
)

// inStep feeds the machine, unless the step that the input comes from is over.
func (s *session) inStep(step int, input func() []turn.Effect) {
	if step == s.step && s.run != nil {
		s.apply(input())
	}
}

// apply puts the machine's effects on the pendingEffects.
func (s *session) apply(effects []turn.Effect) {
	r := s.run
	for _, effect := range effects {
		if record, ok := effect.(turn.Record); ok {
			for _, message := range record.Messages {
				if message.IsRequest() {
					r.unstored = append(r.unstored, message)
				}
			}
		}
		s.then(func() {
			if r.failure == nil {
				s.perform(effect)
			}
		})
	}
}

func (s *session) perform(effect turn.Effect) {
	switch e := effect.(type) {
	case turn.Record:
		s.record(e)
	case turn.Publish:
		s.publish(e.Event)
	case turn.Attach:
		s.attach(e)
	case turn.CallModel:
		s.callModel(e)
	case turn.Summarise:
		s.summarise(e)
	case turn.RunTools:
		s.runTools(e)
	case turn.End:
		s.wrapUp(e)
	}
}

func (s *session) record(e turn.Record) {
	r := s.run
	if len(e.Messages) == 0 && e.Usage.TotalTokens() == 0 {
		return
	}
	s.write(s.journal.stage(e.Messages, r.Model.Name(), e.Usage), func(err error) {
		if err != nil {
			s.abandon(err)
			return
		}
		if r.usage = r.usage.Add(e.Usage); s.profile != nil && e.Usage.TotalTokens() > 0 {
			s.profile.spent(r.Model.Name(), e.Usage)
		}
		r.unstored = slices.DeleteFunc(r.unstored, func(message *messages.Message) bool { return slices.Contains(e.Messages, message) })
		for _, message := range e.Messages {
			if !e.Quiet {
				s.publish(stored(message)...)
			}
			if message.Role == messages.RoleAssistant && message.Kind == "" && r.Kind == messages.RunPrompt {
				s.suggestTitle(r.Model, r.Prompts[0].Said())
			}
		}
		compacted := slices.ContainsFunc(e.Messages, func(m *messages.Message) bool { return m.Compaction != nil })
		if compacted {
			s.rebuildSeen()
		}
		if e.Usage.TotalTokens() > 0 || compacted {
			s.publish(s.usage())
		}
	})
}

// abandon ends a run that the store cannot keep, and goes back to what it does hold.
func (s *session) abandon(err error) {
	s.run.failure = err
	s.run.cancel(err)
	s.conclude(turn.End{Stop: messages.StopError, Err: err})
	s.adopt(s.journal)
}

func (s *session) callModel(e turn.CallModel) {
	r := s.run
	request := providers.Request{SessionID: s.id, System: r.System, Messages: e.Messages, Effort: r.Effort, Sequential: r.Sequential}
	if r.Kind != messages.RunAside {
		request.Cache = s.cache
	}
	s.startProvider(func(ctx context.Context, emit func(messages.Event)) (answer modelAnswered) {
		answer.toolbox = r.Tools(ctx)
		request.Tools = answer.toolbox.specs()
		if answer.reply, answer.err = r.Model.call(ctx, request, emit); answer.err == nil {
			answer.reply.Message.Usage = new(answer.reply.Usage)
			for _, call := range answer.reply.Message.Calls() {
				answer.toolbox.describe(r.site.Place().Dir, call)
			}
		}
		return answer
	})
}

func (s *session) summarise(e turn.Summarise) {
	model := s.run.Model
	s.startProvider(func(ctx context.Context, emit func(messages.Event)) modelAnswered {
		reply, err := model.summarise(ctx, e, emit)
		return modelAnswered{summary: true, reply: reply, err: err}
	})
}

func (s *session) startProvider(call func(context.Context, func(messages.Event)) modelAnswered) {
	s.step++
	step := s.step
	spawnProvider(s.run.ctx, s.parent,
		func(ctx context.Context) modelAnswered {
			return call(ctx, func(event messages.Event) { s.post(streamed{step, event}) })
		},
		func(answer modelAnswered) {
			answer.step = step
			s.post(answer)
		})
}

func (s *session) modelAnswered(m modelAnswered) []turn.Effect {
	s.step++
	switch {
	case m.err != nil:
		return s.machine.Failed(turn.Failure{Err: m.err, Overflow: isOverflow(m.err), Partial: s.run.text.String(), Usage: m.reply.Usage})
	case m.summary:
		return s.machine.Summarised(m.reply.Message.Text(), m.reply.Usage)
	default:
		s.run.toolbox = m.toolbox
		s.publish(messages.Streamed{})
		return s.machine.Replied(m.reply.Message, m.reply.Stop)
	}
}

func (s *session) runTools(e turn.RunTools) {
	s.step++
	r, step := s.run, s.step
	r.usedTools = true
	b := &batch{
		shared: s.shared, session: s.id, setup: r.Setup, calls: e.Calls, toolbox: r.toolbox, hooks: r.Hooks, seen: s.seen, subagentSlots: s.subagentSlots,
		guard:   guard{site: r.site, session: s.ref},
		publish: func(event messages.Event) { s.post(streamed{step, event}) },
		result:  func(result *messages.Message) { s.post(toolAnswered{step, result}) },
		ended:   func(missing string) { s.post(batchEnded{step, missing}) },
	}
	switch {
	case s.profile != nil:
		b.guard.parent, b.guard.agent, b.recorder = s.profile.parent, s.profile.description, r.recorder
	case r.Kind == messages.RunShell:
		b.guard.byUser, b.hooks, b.toolbox = true, plugins.Hooks{}, r.Tools(r.ctx)
	case r.Kind == messages.RunAside:
		// The conversation will not know what an aside read.
		b.seen = new(tools.Seen)
	default:
		// A rewind to before any of the run's prompts must cover its changes.
		b.recorder = recorder{s.checkpoints, b.session, r.Prompts[len(r.Prompts)-1].Seq}
	}
	spawnExecutor(r.ctx, s.parent, b)
}
