package actors

import (
	"cmp"
	"context"
	"iter"
	"time"

	"github.com/zettcode/zettcode/internal/logging"
	"github.com/zettcode/zettcode/messages"
)

// Session is the handle of a session actor. It is safe for concurrent use.
type Session struct {
	ID      string
	Created time.Time

	ref      *ref[sessionMessage]
	services *services
}

// snapshot is a session's state at one moment.
type snapshot struct {
	stored
	settings  messages.Settings
	busy      bool
	subagents map[string]Subagent
}

func (s *Session) inspect(ctx context.Context) (snapshot, error) {
	return ask(ctx, s.ref, func(r reply[snapshot]) sessionMessage { return inspect{r} })
}

// do sends a message that can only succeed or fail.
func (s *Session) do(message func(reply[none]) sessionMessage) error {
	_, err := ask(context.Background(), s.ref, message)
	return err
}

// Submit hands a request over and returns at once.
func (s *Session) Submit(request Request) error { return s.submit(prepare(request, s.services.home)) }

func (s *Session) submit(request *runRequest) error {
	for _, command := range request.Commands {
		request.commandTools().describe(s.ref.ctx(), "", command)
	}
	if check := request.Check; check != nil {
		ownCommands().describe(s.ref.ctx(), "", check)
		check.Action.Doing, check.Action.Done = "Checking with", "Checked with"
	}
	for _, prompt := range request.Prompts {
		if err := request.limits.Fit(prompt); err != nil {
			return err
		}
	}
	return s.do(func(r reply[none]) sessionMessage { return submit{request, r} })
}

// Run submits a request and yields the events of its run, up to its [messages.Finished], or else the error that refused it.
// The end of ctx, or leaving the loop, cancels the run. Either way it is over when the loop is.
func (s *Session) Run(ctx context.Context, request Request) iter.Seq2[messages.Event, error] {
	return s.run(ctx, prepare(request, s.services.home))
}

func (s *Session) run(ctx context.Context, request *runRequest) iter.Seq2[messages.Event, error] {
	return func(yield func(messages.Event, error) bool) {
		reader := newSubscription(s.ID)
		defer reader.leave()
		reader.backPressure, request.reader = true, reader
		err := context.Cause(ctx)
		if err == nil {
			err = s.submit(request)
		}
		if err != nil {
			yield(nil, err)
			return
		}
		cancel := func(cause error) { s.ref.tell(cancelRun{reader, cause}) }
		defer context.AfterFunc(ctx, func() { cancel(context.Cause(ctx)) })()
		// Deferred, so that a panic in the caller's loop leaves no run behind.
		defer func() {
			if !reader.isClosed() {
				cancel(context.Canceled)
				reader.read(ctx, func(messages.Event, error) bool { return true })
			}
		}()
		reader.read(ctx, yield)
	}
}

// Events yields the stored past, [messages.Replayed], and then live events, until ctx ends or the session closes.
func (s *Session) Events(ctx context.Context) iter.Seq2[messages.Event, error] {
	return s.events(ctx, false)
}

// Follow is [Session.Events] for a reader that runs wait for, so that it never gets [ErrReaderBehind].
func (s *Session) Follow(ctx context.Context) iter.Seq2[messages.Event, error] {
	return s.events(ctx, true)
}

func (s *Session) events(ctx context.Context, backPressure bool) iter.Seq2[messages.Event, error] {
	return func(yield func(messages.Event, error) bool) {
		reader := newSubscription(s.ID)
		reader.backPressure = backPressure
		defer reader.leave()
		defer context.AfterFunc(ctx, reader.close)()
		if _, err := ask(ctx, s.ref, func(r reply[none]) sessionMessage { return subscribe{reader, r} }); err != nil {
			yield(nil, err)
			return
		}
		reader.read(ctx, yield)
	}
}

// Cancel stops the run, if there is one, and hands back all that waits for it.
func (s *Session) Cancel() { s.ref.tell(cancelRun{cause: context.Canceled}) }

// TakeBack removes the latest message of the user's that waits for the run. It returns nil if there is none.
func (s *Session) TakeBack() (*messages.Message, error) {
	return ask(context.Background(), s.ref, func(r reply[*messages.Message]) sessionMessage { return takeBack{r} })
}

// Busy reports whether a run is under way.
func (s *Session) Busy() bool {
	now, err := s.inspect(context.Background())
	return err == nil && now.busy
}

// Respond answers the open approval or question.
func (s *Session) Respond(response messages.Response) error {
	resolved := messages.RequestResolved{Response: response, Resolution: messages.Answered}
	return s.do(func(r reply[none]) sessionMessage { return respond{resolved, r} })
}

// Abandon ends the open approval or question as one that nobody is there to answer.
func (s *Session) Abandon(id string) {
	resolved := messages.RequestResolved{Response: messages.Response{ID: id}, Resolution: messages.Unattended}
	s.ref.tell(respond{resolved, make(reply[none], 1)})
}

// SetHandlers applies from the next request.
func (s *Session) SetHandlers(handlers Handlers) { s.ref.tell(setHandlers{handlers}) }

// Settings returns the model, the effort and the level.
func (s *Session) Settings() (messages.Settings, error) {
	now, err := s.inspect(context.Background())
	return now.settings, err
}

// ChangeSettings takes the fields that are not empty. The effort moves to the nearest that the model accepts.
func (s *Session) ChangeSettings(change messages.Settings) { s.ref.tell(changeSettings{change}) }

// Notify publishes a notice, or keeps it for the next reader.
func (s *Session) Notify(text string) { s.ref.tell(notify{text}) }

// SetCheck applies from the next run. An empty command means no check.
func (s *Session) SetCheck(command string) { s.ref.tell(setCheck{command}) }

// SetPlan switches plan mode, from the next call.
func (s *Session) SetPlan(on bool) error {
	return s.do(func(r reply[none]) sessionMessage { return setPlan{on, r} })
}

// Rename gives the session a title.
func (s *Session) Rename(title string) error {
	return s.do(func(r reply[none]) sessionMessage { return rename{title, r} })
}

// Info returns what is stored about the session, and what it has spent.
func (s *Session) Info() (messages.SessionInfo, messages.Usage, error) {
	now, err := s.inspect(context.Background())
	return now.info, now.usage, err
}

// History returns every stored message.
func (s *Session) History(ctx context.Context) (messages.SessionInfo, []*messages.Message, error) {
	now, err := s.inspect(ctx)
	if err != nil {
		return now.info, nil, err
	}
	history, err := now.history(ctx, s.services.options.Store)
	return now.info, history, err
}

// Context says what would fill the window of a request.
func (s *Session) Context(ctx context.Context, request Request) (messages.ContextBreakdown, error) {
	p := prepare(request, s.services.home)
	breakdown, err := ask(ctx, s.ref, func(r reply[messages.ContextBreakdown]) sessionMessage {
		return measure{messages.EstimateTokens(p.system), p.toolbox.tokens(), p.limits, r}
	})
	breakdown.Window = p.Model.ContextWindow
	return breakdown, err
}

// Sender returns the session with the rights that it has now.
func (s *Session) Sender(ctx context.Context) (messages.Sender, error) {
	now, err := askAuthority(ctx, s.ref)
	return now.Sender, err
}

// Rewrite runs a function that changes what is stored of an idle session, which meanwhile takes no message and afterwards reads
// the store again. With preview the function changes nothing, and the session goes on.
func (s *Session) Rewrite(ctx context.Context, preview bool, change func(messages.SessionInfo) (messages.Rewind, error)) (done messages.Rewind, err error) {
	if preview {
		now, err := s.inspect(ctx)
		if err == nil && now.busy {
			err = ErrBusy
		}
		if err != nil {
			return done, err
		}
		return change(now.info)
	}
	// A pause that was given up on would never be resumed.
	info, err := ask(context.Background(), s.ref, func(r reply[messages.SessionInfo]) sessionMessage { return pause{r} })
	if err != nil {
		return done, err
	}
	err = logging.Recover(s.ref.ctx(), func() (err error) { done, err = change(info); return err })
	announced := done
	if err != nil {
		announced.Messages = 0
	}
	return done, cmp.Or(s.do(func(r reply[none]) sessionMessage { return resume{announced, r} }), err)
}

// Err is nil while the session is open.
func (s *Session) Err() error { return context.Cause(s.ref.ctx()) }

// Close cancels the run, stores what it leaves and frees the session's lock.
func (s *Session) Close() {
	s.ref.tell(closeSession{})
	<-s.ref.stopped
}
