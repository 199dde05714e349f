package actors

import (
	"context"
	"errors"

	"github.com/zettcode/zettcode/internal/models"
	"github.com/zettcode/zettcode/internal/outputschema"
	"github.com/zettcode/zettcode/internal/turn"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/tools"
)

// The errors of a request that comes at the wrong time.
var (
	ErrBusy = errors.New("the session is busy with a run. Wait for its end, steer it, or use another session")
	ErrIdle = errors.New("no run is under way to steer. Send a prompt instead")
)

// Request asks a session for a run.
type Request struct {
	Spec turn.Spec
	*Setup
	IfBusy  BusyPolicy
	Prompts []*messages.Message
	// Commands are the call of a shell run or those of a review. CommandTools has their tool, unless that is the shell.
	Commands     []*messages.ToolCall
	CommandTools *Toolbox
	// Focus is what a compaction should keep.
	Focus string
	// Check is the call of the command that must succeed before the run is done. It may be nil.
	Check *messages.ToolCall
	// SessionCheck is stored with the run's messages, as their [messages.Message.Check].
	SessionCheck *messages.SessionCheck
	// Unattended means that the run's reader answers no approval.
	Unattended bool
	// Plan puts this run alone in plan mode.
	Plan bool
}

// BusyPolicy says what a request does when a run is under way.
type BusyPolicy int

// The policies.
const (
	// Fail returns [ErrBusy].
	Fail BusyPolicy = iota
	// Steer joins the run, and SteerOnly also returns [ErrIdle] if there is none.
	Steer
	SteerOnly
	// Queue waits for the run to end.
	Queue
)

// Setup is what a run works with. A run keeps the one that it started with, or changes to its Fallback.
type Setup struct {
	Model  models.Model
	Effort messages.Effort
	// Choice is stored with the run's messages. It is the session's own, also if this run has another.
	Choice *messages.ModelChoice
	// Deny is stored with them too. It holds the deny rules that no file keeps.
	Deny []string
	// System returns the system prompt for the place where the tools run.
	System func(Location) string
	// Tools is asked before each model call. It waits for tools that are on their way only until its context ends.
	// It runs plugins' code, so no actor may call it.
	Tools func(context.Context) *Toolbox
	Hooks plugins.Hooks
	// Subagent checks an assignment, and returns the setup of the subagent for it.
	Subagent func(tools.Assignment) (*Setup, error)
	// Fallback takes over when the model is unavailable. It may be nil.
	Fallback      *Setup
	MaxIterations int
	// Output is the schema that the answer must fit. It may be nil.
	Output *outputschema.Schema
	// Sequential runs the calls of a reply one after another.
	Sequential bool
	// Reminds tells a model that would stop without having run anything after its changes, once.
	Reminds bool
	// ReadOnly refuses every change and every command, whatever the kind of run.
	ReadOnly bool
}

// runRequest is a request with all worked out that the session actor must not work out itself.
type runRequest struct {
	Request
	env    ExecEnv
	system string
	// toolbox has the tools that were there at the start.
	toolbox *Toolbox
	limits  turn.Limits
	// recorder is that of the parent, for a subagent.
	recorder recorder
	// agent is the kind of a subagent.
	agent string
	// reader gets the events of this run alone. It may be nil.
	reader *subscription
}

// prepare runs on the caller's goroutine.
func prepare(request Request, env ExecEnv) *runRequest {
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	r := &runRequest{Request: request, env: env, system: request.System(env.Location()), toolbox: request.Tools(ended)}
	r.limits = request.limits(messages.EstimateTokens(r.system) + r.toolbox.tokens())
	return r
}

func (s *Setup) limits(overhead int) turn.Limits {
	model := s.Model
	return turn.Limits{
		Model:         model.Name(),
		MaxIterations: s.MaxIterations,
		MaxOutput:     model.MaxOutputTokens,
		Window:        turn.InputWindow(model.ContextWindow, model.MaxOutputTokens),
		CompactAt:     model.CompactAt(),
		Overhead:      overhead,
	}
}
