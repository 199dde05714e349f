package actors

import (
	"context"
	"slices"

	"github.com/zettcode/zettcode/internal/turn"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/tools"
)

// runScope is what the parts of a run share: its request, its session, and what it may do.
type runScope struct {
	*runRequest
	runDeps
	ctx   context.Context
	steps steps
	// ceiling is the most that the run may do, and hops counts the mail that led to it.
	// Reading mail lowers the ceiling to the sender's rights, and raises hops to the sender's.
	ceiling messages.Rights
	hops    int
}

// runDeps is what a run needs of its session.
type runDeps struct {
	*services
	actor        *self[sessionMessage]
	parent       *parentLink
	conversation *conversation
	events       *eventBus
	requests     *requestQueue
	reminders    *reminders
	// subagentSlots has room for as many subagents as may run at once.
	subagentSlots chan struct{}
	// rights returns those of the session, lowered to the run's ceiling.
	rights func() messages.Rights
	// answered is told of each stored reply, and ended once of the run's end.
	answered func(*run)
	ended    func(turn.End)
}

func (r *runScope) hasShell() bool {
	return !r.ceiling.ReadOnly && r.toolbox.has(func(tool tools.Tool) bool { return tool.Effect == tools.Runs })
}

// mayRunCommands reports whether it is any use to ask the model to.
func (r *runScope) mayRunCommands() bool {
	rights := r.rights()
	if !r.hasShell() || rights.Plan || rights.Level == messages.PermissionDeny {
		return false
	}
	return rights.Level != messages.PermissionAsk || !r.unattended() || r.options.Rules().Allow.AllowsSomeCommand()
}

// unattended reports whether a request for approval would find nobody to answer it.
func (r *runScope) unattended() bool {
	if r.parent != nil {
		return r.Unattended
	}
	handlers := r.requests.handlers
	mayAnswer := func(reader *subscription) bool { return reader != r.reader || !r.Unattended }
	return handlers.Approval == nil && !handlers.Manual && !slices.ContainsFunc(r.events.readers(), mayAnswer)
}

// check returns the call of the run's check, or nil. A plan changes nothing, so there is nothing to check.
func (r *runScope) check() *messages.ToolCall {
	if r.rights().Plan {
		return nil
	}
	return r.options.Secrets.RedactCall(r.Check)
}

// trustsCheck reports whether the check runs as the user's own command does. It runs what the model wrote,
// so it stays in the sandbox at the level safe, and within the rights of a session whose mail the run has read.
func (r *runScope) trustsCheck() bool {
	return r.hops == 0 && r.rights().Level != messages.PermissionSafe
}

// describe returns the run as hooks see it now.
func (r *runScope) describe() plugins.Run {
	described := plugins.Run{
		Parent: r.conversation.info.Parent, Agent: r.agent, Rights: r.rights(), Resumed: r.reminders.resumed, SentBack: r.conversation.machine.SentBack(),
	}
	if at := r.env.Location(); at.Worker == "" {
		described.Dir = at.Dir
	}
	return described
}
