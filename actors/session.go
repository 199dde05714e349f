package actors

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/zettcode/zettcode/internal/spending"
	"github.com/zettcode/zettcode/internal/store"
	"github.com/zettcode/zettcode/internal/turn"
	"github.com/zettcode/zettcode/messages"
)

// persistentState is what a session keeps through a crash, besides what is stored.
type persistentState struct {
	*services
	storage *storage
	// link is set for a subagent.
	link      *parentLink
	settings  messages.Settings
	handlers  Handlers
	events    eventBus
	reminders reminders
	closing   bool
}

// session is the actor of one conversation. After a crash its run ends with an error, and it is rebuilt from the store.
type session struct {
	*self[sessionMessage]
	*persistentState

	conversation conversation
	requests     requestQueue
	inbox        inbox
	subagents    subagents
	// run is nil while the session is idle. paused is nil unless a rewind or a restart holds its messages back.
	run     *run
	paused  *paused
	titling bool
}

// paused is a session whose stored state is being changed or read again.
type paused struct {
	stash []sessionMessage
	// resumed is empty after a crash.
	resumed resume
}

// spawnSession calls stopped when the session has stopped for good.
func spawnSession(above parent, state *persistentState, loaded stored, stopped func()) *Session {
	state.events.secrets, state.reminders = state.options.Secrets, reminders{sessionStart: true, resumed: loaded.info.Messages > 0}
	// A restart has only this to go by. The messages are let go once the first incarnation has them.
	info, first := loaded.info, &loaded
	role := role[sessionMessage]{name: "session", restarts: true}
	if state.link != nil {
		role.name, role.restarts = "subagent", false
	}
	role.start = func(self *self[sessionMessage]) behaviour[sessionMessage] {
		s := newSession(self, state)
		if first != nil {
			s.conversation.rebuild(*first)
			s.conversation.lifetime, first = resumedLifetime(first.recent), nil
			s.sandbox.tell(skipJobIDs{s.conversation.machine.LastJob()})
		} else {
			s.paused = &paused{}
			s.reload(info)
		}
		return s
	}
	role.afterStop = func() {
		state.storage.release()
		state.checkpoints.Release(state.storage.id)
		state.events.close()
		stopped()
	}
	return &Session{ID: info.ID, Created: info.Created, services: state.services, ref: spawn(above, role)}
}

func newSession(self *self[sessionMessage], state *persistentState) *session {
	s := &session{self: self, persistentState: state}
	s.conversation.events, s.inbox.events, s.requests.events = &s.events, &s.events, &s.events
	s.conversation.save = func(change store.Change) {
		change.Session.Headless = change.Session.Headless && s.options.Headless
		write := s.storage.beginWrite(change)
		s.work(func() sessionMessage { return saved{write()} }, func(err error) sessionMessage { return saved{err} })
	}
	s.requests.handlers = &s.handlers
	s.requests.background = func(wait func() messages.RequestResolved, ifPanic messages.RequestResolved) {
		s.work(func() sessionMessage { return respond{wait(), make(reply[none], 1)} }, func(err error) sessionMessage {
			s.post(notify{fmt.Sprintf("A handler crashed (%v).", err)})
			return respond{ifPanic, make(reply[none], 1)}
		})
	}
	s.subagents = subagents{running: map[string]Subagent{}, slots: make(chan struct{}, s.options.Subagents)}
	return s
}

func (s *session) receive(message sessionMessage) {
	_, resumes := message.(resume)
	_, reloads := message.(reloaded)
	if s.paused != nil && !resumes && !reloads {
		s.paused.stash = append(s.paused.stash, message)
		return
	}
	s.handle(message)
	for s.paused == nil && s.conversation.runNext() {
	}
	if s.closing && s.run == nil && s.paused == nil && s.conversation.inFlight == nil {
		s.quit()
	}
}

func (s *session) handle(message sessionMessage) {
	switch m := message.(type) {
	case submit:
		m.reply.fail(s.submit(m.runRequest))
	case cancelRun:
		s.cancel(m.reader, m.cause)
	case takeBack:
		// As a step, so that the events of steering that the run has just taken come first.
		s.conversation.enqueue(func() { m.reply.ok(s.inbox.takeBack(s.conversation.machine)) })
	case stepReported:
		if s.run != nil {
			s.run.receive(m.id, m.output)
		}
	case saved:
		s.conversation.saved(m.err)
	case subscribe:
		s.replayTo(m.reader)
		s.events.subscribe(m.reader)
		m.reader.send(s.events.runID(), append(s.inbox.catchUp(), s.requests.catchUp()...)...)
		m.reply.ok(none{})
	case *userRequest:
		if s.run == nil {
			m.reply.ok(m.endedBy(messages.Unattended))
			return
		}
		s.requests.add(m)
	case respond:
		m.reply.fail(s.requests.resolve(m.RequestResolved))
	case getAuthority:
		m.reply.ok(s.authority())
	case inspect:
		m.reply.ok(snapshot{s.conversation.snapshot(), s.settings, s.run != nil, maps.Clone(s.subagents.running)})
	case measure:
		total, shares := s.conversation.machine.Breakdown(m.system+messages.EstimateTokens(s.conversation.machine.Bearings().Text()), m.tools)
		m.reply.ok(messages.ContextBreakdown{Tokens: total, Shares: shares, CompactAt: s.conversation.machine.CompactionPoint(m.limits)})
	case rename:
		s.conversation.setTitle(m.title, true, m.reply.fail)
	case titleSuggested:
		// A session without a title is shown by its first prompt, so a failure needs no report.
		s.conversation.setTitle(m.title, false, func(error) {})
		s.conversation.addUsage(m.charge)
	case setPlan:
		s.conversation.setPlan(m.on, m.reply.fail)
	case changeSettings:
		s.changeSettings(m.Settings)
	case setCheck:
		s.settings.Check = m.command
		s.events.publish(messages.SettingsChanged{Settings: s.settings})
	case setHandlers:
		s.handlers = m.Handlers
	case pause:
		s.conversation.enqueue(func() { s.pause(m) })
	case resume:
		s.paused.resumed = m
		s.reload(s.conversation.info)
	case reloaded:
		s.resume(m)
	case spawnSubagent:
		if s.run == nil || s.link != nil {
			m.reply.fail(errors.New("a subagent cannot start another"))
			return
		}
		m.reply.ok(s.subagents.spawn(s.self, s.persistentState, m))
	case subagentSpent:
		if s.run != nil {
			s.run.usage = s.run.usage.Add(m.charge.Usage)
		}
		s.conversation.addUsage(m.charge)
	case subagentStopped:
		delete(s.subagents.running, m.id)
	case notify:
		s.events.notify(m.text)
	case closeSession:
		s.closing = true
		s.cancel(nil, ErrClosed)
	default:
		unknown(message)
	}
}

func (s *session) submit(request *runRequest) error {
	switch machine := s.conversation.machine; {
	case s.closing:
		return ErrClosed
	case request.IfBusy == SteerOnly && !machine.Steerable():
		return ErrIdle
	case s.run == nil:
		s.startRun(request)
	case request.IfBusy == Fail:
		return ErrBusy
	case request.IfBusy == Queue:
		return s.inbox.queue(request)
	default:
		if err := machine.Steer(request.Prompts[0]); err != nil {
			return err
		}
		s.inbox.lastSteering = request
		s.events.publish(messages.SteeringQueued{Message: request.Prompts[0]})
	}
	return nil
}

func (s *session) startRun(request *runRequest) {
	s.run = newRun(request, runDeps{
		services: s.services, actor: s.self, parent: s.link, conversation: &s.conversation, events: &s.events, requests: &s.requests,
		reminders: &s.reminders, subagentSlots: s.subagents.slots, answered: s.suggestTitle,
		rights: func() messages.Rights { return s.authority().Rights },
		ended: func(end turn.End) {
			if next := s.inbox.next(s.endRun(end)); next != nil {
				s.startRun(next)
			}
		},
	})
	s.run.start()
}

func (s *session) cancel(only *subscription, cause error) {
	if r := s.run; r != nil && (only == nil || only == r.reader) {
		r.cancel(cause)
		s.conversation.machine.Cancel()
	}
	if only != nil {
		s.inbox.cancel(only, cause)
	}
}

// endRun returns the steering that came too late for a run that ended well. After any other end it is handed back.
func (s *session) endRun(end turn.End) (late []*messages.Message) {
	r := s.run
	s.requests.endRun()
	finished := r.finished(end)
	switch steering := s.conversation.machine.Reset(); {
	case r.ctx.Err() != nil:
		finished.Unread = slices.Concat(finished.Unread, steering, s.inbox.cancel(nil, context.Cause(r.ctx)))
	case end.Stop != messages.StopDone:
		finished.Unread = append(finished.Unread, steering...)
	default:
		late = steering
	}
	s.events.endRun(finished)
	r.cancel(nil)
	s.run = nil
	if r.storeErr != nil {
		// The machine has gone further than the store.
		s.conversation.rebuild(s.conversation.stored)
	}
	return late
}

func (s *session) suggestTitle(r *run) {
	if !s.options.Titles || !r.Spec.UserTurn || s.titling || s.conversation.info.Title != "" {
		return
	}
	s.titling = true
	model, opening := r.Model, r.Prompts[0].Said()
	s.work(func() sessionMessage {
		title, usage := model.Title(s.life, opening)
		return titleSuggested{title, store.Charge{Model: model.Name(), Usage: usage, Spending: spending.All(messages.CostTitles, usage)}}
	}, func(error) sessionMessage { return titleSuggested{} })
}

func (s *session) authority() authority {
	now := authority{Sender: messages.Sender{ID: s.storage.id}, grants: s.requests.grants}
	now.Rights = messages.Rights{Level: s.settings.Permission, Plan: s.conversation.info.Plan}
	if s.run != nil {
		now.Rights, now.Hops = now.Rights.Lower(s.run.ceiling), s.run.hops
	}
	return now
}

func (s *session) changeSettings(change messages.Settings) {
	if change.Model.Name != "" {
		s.settings.Model = change.Model
	}
	s.settings.Effort = cmp.Or(change.Effort, s.settings.Effort).Nearest(s.settings.Model.Efforts)
	if level := change.Permission; level != "" {
		s.settings.Permission = level
		s.requests.revokeRunGrant()
		s.subagents.tellAll(changeSettings{messages.Settings{Permission: level}})
	}
	s.events.publish(messages.SettingsChanged{Settings: s.settings})
}

// replayTo sends the events that tell what is stored, and the settings.
func (s *session) replayTo(reader *subscription) {
	state, from := s.conversation.snapshot(), s.options.Store
	reader.add(delivery{past: func(ctx context.Context) pages { return state.pages(ctx, from) }})
	if s.run == nil {
		for _, result := range s.conversation.machine.Unanswered() {
			reader.send(result.Run, eventsOf(result)...)
		}
	}
	if state.info.Title != "" {
		reader.send("", messages.Titled{Title: state.info.Title})
	}
	if state.info.Plan {
		reader.send("", messages.PlanChanged{On: true})
	}
	reader.send("", s.events.redact(messages.SettingsChanged{Settings: s.settings}), s.conversation.usageEvent(), messages.Replayed{})
}

func (s *session) pause(m pause) {
	if s.run != nil {
		m.reply.fail(ErrBusy)
		return
	}
	s.paused = &paused{}
	m.reply.ok(s.conversation.info)
}

func (s *session) reload(known messages.SessionInfo) {
	s.work(func() sessionMessage {
		state, err := s.storage.reload(s.life, known)
		return reloaded{state, err}
	}, func(err error) sessionMessage { return reloaded{err: err} })
}

func (s *session) resume(m reloaded) {
	if m.err != nil {
		s.end(fmt.Errorf("%w: the session could not be read again: %w", ErrClosed, m.err))
		s.quit()
		return
	}
	was, planned := s.paused, s.conversation.info.Plan
	s.paused = nil
	s.conversation.rebuild(m.state)
	if rewind := was.resumed; rewind.reply != nil {
		if on := m.state.info.Plan; on != planned {
			s.events.publish(messages.PlanChanged{On: on})
		}
		if rewind.done.Messages > 0 {
			s.events.publish(messages.Rewound{})
			for _, reader := range s.events.readers() {
				s.replayTo(reader)
				reader.send("", s.requests.catchUp()...)
			}
		} else if len(rewind.done.Changed) > 0 {
			s.reminders.filesRewound = true
		}
		rewind.reply.ok(none{})
	}
	for _, message := range was.stash {
		if s.life.Err() == nil {
			s.receive(message)
		}
	}
}

func (s *session) stop(cause error) {
	if s.run != nil {
		s.run.cancel(cause)
		s.endRun(turn.End{Stop: messages.StopError, Err: cause})
	}
	s.inbox.cancel(nil, cause)
	s.requests.setGrants(messages.Grants{})
}
