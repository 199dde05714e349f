package actors

import (
	"fmt"
	"slices"

	"github.com/zettcode/zettcode/actors/internal/turn"
	"github.com/zettcode/zettcode/internal/store"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/tools"
)

// persistentState is what a session keeps through a crash, besides the store.
type persistentState struct {
	*shared
	// profile is set for a subagent.
	profile    *profile
	permission messages.Permission
	watchers   []*subscription
	// notices wait for someone to read them.
	notices []messages.Event
	greeted bool
	closing bool
}

// session owns one conversation. After a crash its run ends with an error, and it is rebuilt from the store.
type session struct {
	*self[sessionMessage]
	*persistentState
	id string
	// journal is nil while it is reloaded, and messages wait in held.
	journal *journal
	held    []sessionMessage

	machine *turn.Machine
	run     *run
	asides  []*order
	// latest is the setup of the newest steering, in case it has to start a run of its own.
	latest *Setup
	// step numbers the model calls and batches.
	step int
	// pendingEffects waits for the write in flight, so that nothing is acted on before it is stored.
	pendingEffects []func()
	writing        bool

	userRequests  userRequests
	seen          *tools.Seen
	cache         *providers.Cache
	children      map[string]Child
	subagentSlots chan struct{}
	titling       bool
	// filesRewound means that the model has yet to hear of a rewind.
	filesRewound bool
}

func spawnSession(above parent, kept *persistentState, loaded *journal, gone func()) *Session {
	file, first := loaded.file, loaded.info
	start := func(self *self[sessionMessage]) behaviour[sessionMessage] {
		s := &session{self: self, persistentState: kept, id: first.ID, subagentSlots: make(chan struct{}, kept.options.Subagents)}
		if loaded != nil {
			s.adopt(loaded)
			loaded = nil
		} else {
			s.reload(file, first, func() {}, func() {})
		}
		return s
	}
	role := role[sessionMessage]{name: "session", restarts: true, start: start, last: func() {
		file.release()
		for _, watcher := range kept.watchers {
			watcher.close()
		}
		gone()
	}}
	if kept.profile != nil {
		role.name, role.restarts = "subagent", false
	}
	return &Session{ID: first.ID, Created: first.Created, shared: kept.shared, ref: spawn(above, role)}
}

// reload holds every message while first runs and the store is read again.
func (s *session) reload(file *sessionFile, known messages.SessionInfo, first, then func()) {
	s.journal = nil
	var again *journal
	s.work(func() (err error) {
		first()
		again, err = file.reload(s.life, known)
		return err
	}, func(err error) sessionMessage { return reloaded{again, err, then} })
}

// adopt builds the session's state from what is stored.
func (s *session) adopt(j *journal) {
	s.journal, s.machine = j, turn.New(j.recent, j.info.LastSeq)
	s.cache = new(providers.Cache)
	s.rebuildSeen()
}

// rebuildSeen notes the files whose content the model still has before it.
func (s *session) rebuildSeen() {
	s.seen = new(tools.Seen)
	for _, message := range s.journal.recent {
		if message.Result != nil && !message.Aside {
			s.seen.Add(message.Result.Seen...)
		}
	}
}

func (s *session) receive(message sessionMessage) {
	if _, isJournal := message.(reloaded); s.journal == nil && !isJournal {
		s.held = append(s.held, message)
		return
	}
	s.handle(message)
	for len(s.pendingEffects) > 0 && !s.writing && s.journal != nil {
		next := s.pendingEffects[0]
		s.pendingEffects = s.pendingEffects[1:]
		next()
	}
	if s.closing && s.run == nil && !s.writing && s.journal != nil {
		s.quit()
	}
}

func (s *session) handle(message sessionMessage) {
	switch m := message.(type) {
	case submit:
		m.reply.fail(s.submit(m.order))
	case cancelRun:
		s.cancel(m.subscription, m.cause)
	case inspect:
		m.reply.ok(s.snapshot())
	case watch:
		s.watch(m.subscription)
		m.reply.ok(none{})
	case measure:
		total, shares := s.machine.Breakdown(m.system, m.tools)
		m.reply.ok(messages.ContextBreakdown{Tokens: total, Shares: shares})
	case rename:
		s.then(func() { s.saveTitle(m.title, s.journal.stage(nil, "", messages.Usage{}), m.reply.fail) })
	case setPlan:
		s.then(func() { s.setPlan(m) })
	case rewriteHistory:
		s.then(func() { s.rewriteHistory(m) })
	case notify:
		s.notify(m.text)
	case setPermission:
		s.permission, s.userRequests.allowAll = m.level, false
	case closeSession:
		s.closing = true
		s.cancel(nil, ErrClosed)
	case streamed:
		s.inStep(m.step, func() []turn.Effect { s.publish(m.event); return nil })
	case modelAnswered:
		s.inStep(m.step, func() []turn.Effect { return s.modelAnswered(m) })
	case toolAnswered:
		s.inStep(m.step, func() []turn.Effect { return s.machine.Resulted(m.result) })
	case batchEnded:
		s.inStep(m.step, func() []turn.Effect { s.step++; return s.machine.BatchEnded(m.missing) })
	case titleSuggested:
		s.then(func() { s.takeTitle(m) })
	case awaited:
		s.inStep(m.step, func() []turn.Effect { s.step++; m.then(); return nil })
	case spawnChild:
		s.spawnChild(m)
	case childSpent:
		s.then(func() { s.addChildUsage(m) })
	case childGone:
		delete(s.children, m.id)
	case getSender:
		m.reply.ok(s.sender())
	case *userRequest:
		s.inquire(m)
	case answered:
		s.settle(m.userRequest, m.response)
	case written:
		if s.writing = false; m.err == nil {
			s.journal.commit(m.change)
		}
		m.then(m.err)
	case reloaded:
		s.resume(m)
	default:
		panic(fmt.Sprintf("unknown message %T", message))
	}
}

func (s *session) resume(m reloaded) {
	if m.err != nil {
		s.end(fmt.Errorf("%w: the session could not be read again: %w", ErrClosed, m.err))
		s.quit()
		return
	}
	s.adopt(m.journal)
	m.then()
	held := s.held
	s.held = nil
	for _, message := range held {
		if s.life.Err() == nil {
			s.receive(message)
		}
	}
}

// then puts a step on the pendingEffects.
func (s *session) then(step func()) { s.pendingEffects = append(s.pendingEffects, step) }

// write commits a change and holds the pendingEffects until it is done. Only a step of the pendingEffects may call it.
func (s *session) write(change store.Change, then func(error)) {
	file := s.journal.file
	s.writing = true
	file.writes.Add(1)
	s.work(func() error { return file.write(change) }, func(err error) sessionMessage { return written{change, err, then} })
}

// saveMetadata is write for a change to the session's details. An unused session leaves nothing behind, so there it waits for the first message.
func (s *session) saveMetadata(change store.Change, then func(error)) {
	if change.Session.LastSeq > 0 {
		s.write(change, then)
		return
	}
	s.journal.commit(change)
	then(nil)
}

func (s *session) setPlan(m setPlan) {
	change := s.journal.stage(nil, "", messages.Usage{})
	change.Session.Plan = m.on
	s.saveMetadata(change, func(err error) {
		if err == nil {
			s.publish(messages.PlanChanged{On: m.on})
		}
		m.reply.fail(err)
	})
}

// sender returns the session with the rights that it has now. Mail that the run has read lowers them.
func (s *session) sender() messages.Sender {
	self := messages.Sender{ID: s.id, Rights: messages.Rights{Level: s.permission, Plan: s.journal.info.Plan}}
	if s.run != nil {
		self.Rights, self.Hops = self.Rights.Lower(s.run.ceiling), s.run.hops
	}
	return self
}

func (s *session) notify(text string) {
	if s.publish(messages.Notice{Text: text}); s.run == nil && len(s.watchers) == 0 {
		s.notices = keepNotice(s.notices, text)
	}
}

// publish never blocks.
func (s *session) publish(events ...messages.Event) {
	s.watchers = slices.DeleteFunc(s.watchers, (*subscription).isClosed)
	for _, event := range events {
		for _, watcher := range s.watchers {
			watcher.send(event)
		}
		if s.run != nil {
			s.run.observe(event)
		}
	}
}

func (s *session) usage() messages.UsageUpdated {
	return messages.UsageUpdated{Session: s.journal.usage, ContextTokens: s.machine.Counted()}
}

func (s *session) stop(cause error) {
	if s.run != nil {
		s.run.cancel(cause)
		s.conclude(turn.End{Stop: messages.StopError, Err: cause})
	}
	s.dropAsides(nil, cause)
}
