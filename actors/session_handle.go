package actors

import (
	"context"
	"errors"
	"time"

	"github.com/zettcode/zettcode/actors/internal/turn"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/tools"
)

// Setup is what a run works with. A run keeps the one it started with.
type Setup struct {
	Model  Model
	Effort messages.Effort
	System string
	// Tools is asked before each model call. It waits for tools that are on their way only until its context ends.
	Tools func(context.Context) *Toolbox
	Hooks plugins.Hooks
	// SubagentSetup checks an assignment, and returns what makes the subagent's setup once its place is known.
	SubagentSetup func(tools.Assignment) (func(Place) *Setup, error)
	MaxIterations int
	// Sequential runs the calls of a reply one after another.
	Sequential bool
}

func (s *Setup) limits() turn.Limits {
	window := s.Model.ContextWindow
	return turn.Limits{
		MaxIterations: s.MaxIterations,
		MaxOutput:     s.Model.MaxOutputTokens,
		Window:        window - min(s.Model.MaxOutputTokens, window/2),
		CompactAt:     int(float64(window) * s.Model.CompactPercent / 100),
		Overhead:      messages.EstimateTokens(s.System) + s.toolsNow().tokens(),
	}
}

func (s *Setup) toolsNow() *Toolbox {
	now, cancel := context.WithCancel(context.Background())
	cancel()
	return s.Tools(now)
}

// BusyPolicy says what a request does about a run that is under way.
type BusyPolicy int

// The manners of a request. An aside always waits its turn.
const (
	OnlyStart BusyPolicy = iota
	StartOrSteer
	OnlySteer
)

// Request asks a session for a run.
type Request struct {
	*Setup
	Kind       messages.RunKind
	BusyPolicy BusyPolicy
	Prompts    []*messages.Message
	// Command is the call of a shell run, and Focus what a compaction should keep.
	Command *messages.ToolCall
	Focus   string

	// site and recorder are those of a subagent.
	site     ExecEnv
	recorder recorder
}

// Session is the handle of a session actor. It is safe for concurrent use.
type Session struct {
	ID      string
	Created time.Time
	ref     *ref[sessionMessage]
	shared  *shared
}

// Submit hands a request over and returns at once.
func (s *Session) Submit(request Request) error { return s.submit(request, nil) }

func (s *Session) submit(request Request, subscription *subscription) error {
	if request.Command != nil {
		request.toolsNow().describe("", request.Command)
	}
	o := &order{Request: request, limits: request.limits(), subscription: subscription}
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
	subscription := newSubscription()
	if err := s.submit(request, subscription); err != nil {
		return err
	}
	cancel := func(cause error) { s.ref.tell(cancelRun{subscription, cause}) }
	defer context.AfterFunc(ctx, func() { cancel(context.Cause(ctx)) })()
	// Deferred, so that a panic in the caller's loop leaves no run behind.
	defer func() {
		if !subscription.isClosed() {
			cancel(context.Canceled)
			subscription.read(func(messages.Event) bool { return true })
		}
	}()
	subscription.read(yield)
	return nil
}

// Cancel stops the run, if there is one, and hands back all that waits for it.
func (s *Session) Cancel() { s.ref.tell(cancelRun{cause: context.Canceled}) }

// Context says what would fill the window of the next request.
func (s *Session) Context(ctx context.Context, setup *Setup) (messages.ContextBreakdown, error) {
	system, tools := messages.EstimateTokens(setup.System), setup.toolsNow().tokens()
	breakdown, err := ask(ctx, s.ref, func(r reply[messages.ContextBreakdown]) sessionMessage { return measure{system, tools, r} })
	breakdown.Window, breakdown.CompactAt = setup.Model.ContextWindow, setup.limits().CompactAt
	return breakdown, err
}

// Rename gives the session a title.
func (s *Session) Rename(title string) error {
	_, err := ask(context.Background(), s.ref, func(r reply[none]) sessionMessage { return rename{title, r} })
	return err
}

// UsePlan switches plan mode, from the next call.
func (s *Session) UsePlan(on bool) error {
	_, err := ask(context.Background(), s.ref, func(r reply[none]) sessionMessage { return setPlan{on, r} })
	return err
}

// Sender returns the session with the rights that it has now.
func (s *Session) Sender(ctx context.Context) (messages.Sender, error) { return askSender(ctx, s.ref) }

// Jobs lists the workspace's background commands.
func (s *Session) Jobs() ([]messages.Job, error) {
	if err := s.Err(); err != nil {
		return nil, err
	}
	jobs, err := s.shared.shell.jobs(context.Background())
	listed := make([]messages.Job, len(jobs))
	for i, job := range jobs {
		listed[i] = job.Job
		listed[i].Running = job.running()
	}
	return listed, err
}

// KillJob ends a background command.
func (s *Session) KillJob(id int) error {
	if err := s.Err(); err != nil {
		return err
	}
	process, err := s.shared.shell.Job(context.Background(), id)
	if err == nil {
		process.Kill(errors.New("ended by the user"))
		<-process.Done()
	}
	return err
}

// Err is nil while the session is open.
func (s *Session) Err() error { return context.Cause(s.ref.ctx()) }

// Close cancels the run, stores what it leaves and frees the session's lock.
func (s *Session) Close() {
	s.ref.tell(closeSession{})
	<-s.ref.gone
}
