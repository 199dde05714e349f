package actors

import (
	"context"
	"fmt"
	"slices"

	"github.com/zettcode/zettcode/actors/turn"
	"github.com/zettcode/zettcode/internal/store"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
	"github.com/zettcode/zettcode/tools"
)

//sumtype:decl
type sessionMessage interface{ toSession() }

// Messages from the SDK and the workspace.
type (
	submit struct {
		*order
		reply reply[none]
	}
	// cancelRun cancels the run of one feed, or with none every run and all that waits.
	cancelRun struct {
		feed  *feed
		cause error
	}
	// inspect reads the session's state, after adding a watcher if it has one.
	inspect struct {
		watcher *feed
		reply   reply[snapshot]
	}
	measure struct {
		system, tools int
		reply         reply[messages.ContextBreakdown]
	}
	rename struct {
		title string
		reply reply[none]
	}
	setPermission struct{ level messages.Permission }
	closeSession  struct{}
)

// Messages from the session's children and helpers. Those with a step are dropped once it is over.
type (
	streamed struct {
		step  int
		event messages.Event
	}
	modelAnswered struct {
		step    int
		summary bool
		reply   providers.Reply
		err     error
	}
	toolAnswered struct {
		step   int
		result *messages.Message
	}
	batchEnded struct {
		step    int
		missing string
	}
	titleSuggested struct {
		model string
		reply providers.Reply
		err   error
	}
	getPermission struct{ reply reply[messages.Permission] }
	answered      struct {
		inquiry  *inquiry
		response response
	}
	written struct {
		change store.Change
		err    error
		then   func(error)
	}
	reloaded struct {
		journal *journal
		err     error
	}
)

func (submit) toSession()         {}
func (cancelRun) toSession()      {}
func (inspect) toSession()        {}
func (measure) toSession()        {}
func (rename) toSession()         {}
func (setPermission) toSession()  {}
func (closeSession) toSession()   {}
func (streamed) toSession()       {}
func (modelAnswered) toSession()  {}
func (toolAnswered) toSession()   {}
func (batchEnded) toSession()     {}
func (titleSuggested) toSession() {}
func (getPermission) toSession()  {}
func (*inquiry) toSession()       {}
func (answered) toSession()       {}
func (written) toSession()        {}
func (reloaded) toSession()       {}

// lasting is what a session keeps through a crash, besides the store.
type lasting struct {
	options    *Options
	shell      *shell
	permission messages.Permission
	watchers   []*feed
	closing    bool
}

// session owns one conversation. After a crash its run ends with an error, and it is rebuilt from the store.
type session struct {
	*self[sessionMessage]
	*lasting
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
	// agenda waits for the write in flight, so that nothing is acted on before it is stored.
	agenda  []func()
	writing bool

	inquiries inquiries
	seen      *tools.Seen
	cache     *providers.Cache
	titling   bool
}

func spawnSession(above parent, options *Options, shell *shell, loaded *journal, level messages.Permission, gone func()) *Session {
	kept, file, first := &lasting{options: options, shell: shell, permission: level}, loaded.file, loaded.info
	start := func(self *self[sessionMessage]) behaviour[sessionMessage] {
		s := &session{self: self, lasting: kept}
		if loaded != nil {
			s.adopt(loaded)
			loaded = nil
			return s
		}
		var again *journal
		s.work(func() (err error) {
			again, err = file.reload(s.life, first)
			return err
		}, func(err error) sessionMessage { return reloaded{again, err} })
		return s
	}
	last := func() {
		file.release()
		for _, watcher := range kept.watchers {
			watcher.close()
		}
		gone()
	}
	return &Session{ID: first.ID, Created: first.Created, shell: shell,
		ref: spawn(above, role[sessionMessage]{name: "session", restarts: true, start: start, last: last})}
}

// adopt builds the session's state from what is stored.
func (s *session) adopt(j *journal) {
	s.journal, s.machine = j, turn.New(j.recent, j.info.Messages)
	s.seen, s.cache = new(tools.Seen), new(providers.Cache)
	for _, message := range j.recent {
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
	for len(s.agenda) > 0 && !s.writing {
		next := s.agenda[0]
		s.agenda = s.agenda[1:]
		next()
	}
	if s.closing && s.run == nil && !s.writing {
		s.quit()
	}
}

func (s *session) handle(message sessionMessage) {
	switch m := message.(type) {
	case submit:
		m.reply.fail(s.submit(m.order))
	case cancelRun:
		s.cancel(m.feed, m.cause)
	case inspect:
		m.reply.ok(s.snapshot(m.watcher))
	case measure:
		total, shares := s.machine.Breakdown(m.system, m.tools)
		m.reply.ok(messages.ContextBreakdown{Tokens: total, Shares: shares})
	case rename:
		s.then(func() { s.saveTitle(m.title, s.journal.stage(nil, "", messages.Usage{}), m.reply.fail) })
	case setPermission:
		s.permission, s.inquiries.allowAll = m.level, false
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
	case getPermission:
		m.reply.ok(s.permission)
	case *inquiry:
		s.inquire(m)
	case answered:
		s.settle(m.inquiry, m.response)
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
		s.end(fmt.Errorf("%w: the session could not be read again after a crash: %w", ErrClosed, m.err))
		s.quit()
		return
	}
	s.adopt(m.journal)
	for _, message := range s.held {
		s.receive(message)
	}
	s.held = nil
}

// then puts a step on the agenda.
func (s *session) then(step func()) { s.agenda = append(s.agenda, step) }

// write commits a change and holds the agenda until it is done. Only a step of the agenda may call it.
func (s *session) write(change store.Change, then func(error)) {
	file := s.journal.file
	s.writing = true
	file.writes.Add(1)
	s.work(func() error { return file.write(change) }, func(err error) sessionMessage { return written{change, err, then} })
}

// publish never blocks.
func (s *session) publish(events ...messages.Event) {
	s.watchers = slices.DeleteFunc(s.watchers, (*feed).isClosed)
	for _, event := range events {
		for _, watcher := range s.watchers {
			watcher.send(event)
		}
		if s.run != nil {
			s.run.observe(event)
		}
	}
}

// snapshot is a session's state at one moment.
type snapshot struct {
	journal journal
	// present is the events that take a reader from the stored past to now.
	present []messages.Event
}

func (s *session) snapshot(watcher *feed) snapshot {
	now := snapshot{journal: *s.journal}
	now.journal.recent = slices.Clip(now.journal.recent)
	if watcher == nil {
		return now
	}
	s.watchers = append(s.watchers, watcher)
	if s.run == nil {
		for _, result := range s.machine.Unanswered() {
			now.present = append(now.present, stored(result)...)
		}
	}
	now.present = append(now.present, s.usage(), messages.Replayed{})
	if s.run != nil {
		now.present = append(now.present, s.run.sofar()...)
	}
	for _, waiting := range s.machine.Waiting() {
		now.present = append(now.present, messages.SteeringQueued{Message: waiting})
	}
	return now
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

// suggestTitle names an untitled session after its first request.
func (s *session) suggestTitle(model Model, opening string) {
	if !s.options.Titles || s.titling || s.journal.info.Title != "" {
		return
	}
	s.titling = true
	spawnProvider(s.life, s.parent,
		func(ctx context.Context) (providers.Reply, error) { return model.title(ctx, opening) },
		func(reply providers.Reply, err error) { s.post(titleSuggested{model.Name(), reply, err}) })
}

// takeTitle keeps a title that the user chose meanwhile. A session without one is shown by its first prompt, so a failure needs no report.
func (s *session) takeTitle(m titleSuggested) {
	title := s.journal.info.Title
	if title == "" && m.err == nil {
		title = cleanTitle(m.reply.Message.Text())
	}
	s.saveTitle(title, s.journal.stage(nil, m.model, m.reply.Usage), func(error) { s.publish(s.usage()) })
}

func (s *session) saveTitle(title string, change store.Change, then func(error)) {
	changed := title != change.Session.Title
	change.Session.Title = title
	saved := func(err error) {
		if err == nil && changed {
			s.publish(messages.Titled{Title: title})
		}
		then(err)
	}
	if change.Session.Messages > 0 {
		s.write(change, saved)
		return
	}
	// An unused session leaves nothing behind, so its title waits for the first message.
	s.journal.commit(change)
	saved(nil)
}
