package actors

import (
	"context"
	"slices"

	"github.com/zettcode/zettcode/actors/turn"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/tools"
)

// inStep feeds the machine, unless the step that the input comes from is over.
func (s *session) inStep(step int, input func() []turn.Effect) {
	if step == s.step && s.run != nil {
		s.apply(input())
	}
}

// apply puts the machine's effects on the agenda.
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
	case turn.CallModel:
		s.callModel(e)
	case turn.Summarise:
		model := s.run.Model
		s.startProvider(true, func(ctx context.Context, emit func(messages.Event)) (providers.Reply, error) {
			return model.summarise(ctx, e, emit)
		})
	case turn.RunTools:
		s.runTools(e)
	case turn.End:
		s.finish(e)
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
		r.usage = r.usage.Add(e.Usage)
		r.unstored = slices.DeleteFunc(r.unstored, func(message *messages.Message) bool { return slices.Contains(e.Messages, message) })
		for _, message := range e.Messages {
			if !e.Quiet {
				s.publish(stored(message)...)
			}
			if message.Role == messages.RoleAssistant && message.Kind == "" && r.Kind == messages.RunPrompt {
				s.suggestTitle(r.Model, r.Prompts[0].Text())
			}
		}
		if e.Usage.TotalTokens() > 0 || slices.ContainsFunc(e.Messages, func(m *messages.Message) bool { return m.Compaction != nil }) {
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
	r, workspace := s.run, s.options.Dir
	request := providers.Request{
		SessionID: s.journal.info.ID, System: r.System, Tools: r.Tools.specs(), Messages: e.Messages,
		Effort: r.Effort, Sequential: r.Sequential,
	}
	if r.Kind != messages.RunAside {
		request.Cache = s.cache
	}
	s.startProvider(false, func(ctx context.Context, emit func(messages.Event)) (providers.Reply, error) {
		reply, err := r.Model.call(ctx, request, emit)
		if err != nil {
			return reply, err
		}
		reply.Message.Usage = &reply.Usage
		for _, call := range reply.Message.Calls() {
			r.Tools.describe(workspace, call)
		}
		return reply, nil
	})
}

func (s *session) startProvider(summary bool, call func(context.Context, func(messages.Event)) (providers.Reply, error)) {
	s.step++
	step := s.step
	spawnProvider(s.run.ctx, s.parent,
		func(ctx context.Context) (providers.Reply, error) {
			return call(ctx, func(event messages.Event) { s.post(streamed{step, event}) })
		},
		func(reply providers.Reply, err error) { s.post(modelAnswered{step, summary, reply, err}) })
}

func (s *session) modelAnswered(m modelAnswered) []turn.Effect {
	s.step++
	switch {
	case m.err != nil:
		return s.machine.Failed(turn.Failure{Err: m.err, Overflow: isOverflow(m.err), Partial: s.run.text.String(), Usage: m.reply.Usage})
	case m.summary:
		return s.machine.Summarised(m.reply.Message.Text(), m.reply.Usage)
	default:
		return s.machine.Replied(m.reply.Message, m.reply.Stop)
	}
}

func (s *session) runTools(e turn.RunTools) {
	s.step++
	r, step := s.run, s.step
	_, secrets := s.options.Keys()
	env := tools.Env{Workspace: s.options.Dir, Spill: s.options.Spill, Secrets: secrets, Seen: s.seen, Shell: s.shell}
	if r.Kind == messages.RunAside {
		// The conversation will not know what an aside read.
		env.Seen = new(tools.Seen)
	}
	spawnExecutor(r.ctx, s.parent, batch{
		calls: e.Calls, toolbox: r.Tools, sequential: r.Sequential, env: env,
		guard:    guard{session: s.ref, byUser: r.Kind == messages.RunShell},
		result:   func(result *messages.Message) { s.post(toolAnswered{step, result}) },
		ended:    func(missing string) { s.post(batchEnded{step, missing}) },
		progress: func(event messages.ToolProgress) { s.post(streamed{step, event}) },
	})
}
