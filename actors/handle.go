package actors

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/zettcode/zettcode/actors/turn"
	"github.com/zettcode/zettcode/messages"
)

// Setup is what a run works with. A run keeps the one it started with.
type Setup struct {
	Model         Model
	Effort        messages.Effort
	System        string
	Tools         *Toolbox
	MaxIterations int
	// Sequential runs the calls of a reply one after another.
	Sequential bool
}

func (s *Setup) limits() turn.Limits {
	window := s.Model.ContextWindow
	return turn.Limits{
		MaxIterations: s.MaxIterations,
		Window:        window - min(s.Model.MaxOutputTokens, window/2),
		CompactAt:     int(float64(window) * s.Model.CompactPercent / 100),
		Overhead:      messages.EstimateTokens(s.System) + s.Tools.tokens(),
	}
}

// Manner says what a request does about a run that is under way.
type Manner int

// The manners of a request. An aside always waits its turn.
const (
	OnlyStart Manner = iota
	StartOrSteer
	OnlySteer
)

// Request asks a session for a run.
type Request struct {
	*Setup
	Kind    messages.RunKind
	Manner  Manner
	Prompts []*messages.Message
	// Command is the call of a shell run, and Focus what a compaction should keep.
	Command *messages.ToolCall
	Focus   string
}

// Session is the handle of a session actor. It is safe for concurrent use.
type Session struct {
	ID      string
	Created time.Time
	ref     *ref[sessionMessage]
	shell   *shell
}

// Submit hands a request over and returns at once.
func (s *Session) Submit(request Request) error { return s.submit(request, nil) }

func (s *Session) submit(request Request, feed *feed) error {
	if request.Kind == messages.RunAside {
		setup := *request.Setup
		setup.Tools = setup.Tools.readOnly()
		request.Setup = &setup
	}
	if request.Command != nil {
		request.Tools.describe("", request.Command)
	}
	o := &order{Request: request, limits: request.limits(), feed: feed}
	for _, prompt := range request.Prompts {
		if err := o.limits.Fit(prompt); err != nil {
			return err
		}
	}
	_, err := ask(context.Background(), s.ref, func(r reply[none]) sessionMessage { return submit{o, r} })
	return err
}

// Run submits a request and yields the events of its run, up to its
// [messages.Finished]. The end of ctx, or a yield that refuses, cancels the
// run; either way it is over when Run returns.
func (s *Session) Run(ctx context.Context, request Request, yield func(messages.Event) bool) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	feed := newFeed()
	if err := s.submit(request, feed); err != nil {
		return err
	}
	cancel := func(cause error) { s.ref.tell(cancelRun{feed, cause}) }
	defer context.AfterFunc(ctx, func() { cancel(context.Cause(ctx)) })()
	// Deferred, so that a panic in the caller's loop leaves no run behind.
	defer func() {
		if !feed.isClosed() {
			cancel(context.Canceled)
			feed.read(func(messages.Event) bool { return true })
		}
	}()
	feed.read(yield)
	return nil
}

// Cancel stops the run, if there is one, and hands back all that waits for it.
func (s *Session) Cancel() { s.ref.tell(cancelRun{cause: context.Canceled}) }

// Events yields the stored past, [messages.Replayed], and then live events, until ctx ends or the session closes.
func (s *Session) Events(ctx context.Context) iter.Seq2[messages.Event, error] {
	return func(yield func(messages.Event, error) bool) {
		feed := newFeed()
		defer feed.close()
		defer context.AfterFunc(ctx, feed.close)()
		now, err := s.inspect(ctx, feed)
		var history []*messages.Message
		if err == nil {
			history, err = now.journal.history(ctx)
		}
		if err != nil {
			yield(nil, err)
			return
		}
		all := func(events []messages.Event) bool {
			for _, event := range events {
				if !yield(event, nil) {
					return false
				}
			}
			return true
		}
		for _, message := range history {
			if !all(Replay(message)) {
				return
			}
		}
		if all(now.present) {
			feed.read(func(event messages.Event) bool { return yield(event, nil) })
		}
	}
}

func (s *Session) inspect(ctx context.Context, watcher *feed) (snapshot, error) {
	return ask(ctx, s.ref, func(r reply[snapshot]) sessionMessage { return inspect{watcher, r} })
}

// Info returns what is stored about the session, and what it has spent.
func (s *Session) Info() (messages.SessionInfo, messages.Usage, error) {
	now, err := s.inspect(context.Background(), nil)
	return now.journal.info, now.journal.usage, err
}

// History returns every stored message.
func (s *Session) History(ctx context.Context) (messages.SessionInfo, []*messages.Message, error) {
	now, err := s.inspect(ctx, nil)
	if err != nil {
		return now.journal.info, nil, err
	}
	history, err := now.journal.history(ctx)
	return now.journal.info, history, err
}

// Context says what would fill the window of the next request.
func (s *Session) Context(ctx context.Context, setup *Setup) (messages.ContextBreakdown, error) {
	system, tools := messages.EstimateTokens(setup.System), setup.Tools.tokens()
	breakdown, err := ask(ctx, s.ref, func(r reply[messages.ContextBreakdown]) sessionMessage { return measure{system, tools, r} })
	breakdown.Window, breakdown.CompactAt = setup.Model.ContextWindow, setup.limits().CompactAt
	return breakdown, err
}

// Rename gives the session a title.
func (s *Session) Rename(title string) error {
	_, err := ask(context.Background(), s.ref, func(r reply[none]) sessionMessage { return rename{title, r} })
	return err
}

// Jobs lists the workspace's background commands.
func (s *Session) Jobs() ([]messages.Job, error) {
	jobs, err := s.shell.jobs(context.Background())
	listed := make([]messages.Job, len(jobs))
	for i, job := range jobs {
		listed[i] = job.Job
		listed[i].Running = job.running()
	}
	return listed, err
}

// KillJob ends a background command.
func (s *Session) KillJob(id int) error {
	process, err := s.shell.Job(context.Background(), id)
	if err == nil {
		process.Kill(errors.New("ended by the user"))
		<-process.Done()
	}
	return err
}

// Close cancels the run, stores what it leaves and frees the session's lock.
func (s *Session) Close() {
	s.ref.tell(closeSession{})
	<-s.ref.gone
}
