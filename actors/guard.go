package actors

import (
	"context"

	"github.com/zettcode/zettcode/internal/logging"
	"github.com/zettcode/zettcode/internal/permission"
	"github.com/zettcode/zettcode/messages"
)

// guard gets a call its verdict: the session has the rights, the environment applies package permission, and the user may be asked.
type guard struct {
	env     ExecEnv
	session *ref[sessionMessage]
	// parent is set for a subagent, whose rights it limits and whose user it asks.
	parent *parentLink
	// trusted marks the user's own command.
	trusted bool
}

// authority is a session with what it may do now.
type authority struct {
	messages.Sender
	grants messages.Grants
}

const (
	refusedByUser   = "The user did not approve this, and it did not run. Do not try it again or get round the refusal; adapt, or ask what they want."
	refusedByNobody = "This needs approval, and nobody is there to give it, so it did not run. Go on without it, and tell the user. " +
		"With --permission safe, commands run unattended in a sandbox."
)

// authorize returns a verdict that denies the call, or whose demands are met. It asks the user only once the calls ahead have theirs.
// Agent describes the subagent that the call is for, if any.
func (g guard) authorize(ctx context.Context, call Call, agent string, ahead []chan struct{}) permission.Verdict {
	verdict := g.decide(ctx, call)
	if verdict.Outcome != permission.Ask {
		return verdict
	}
	for _, authorized := range ahead {
		<-authorized
	}
	// The rights may change during either wait.
	if verdict = g.decide(ctx, call); verdict.Outcome != permission.Ask {
		return verdict
	}
	approval := verdict.Approval(call.Access)
	approval.ID, approval.CallID, approval.Tool, approval.Agent = newID(), call.ID, call.Name, agent
	resolved, err := g.askUser(ctx, userRequest{approval: &approval})
	logging.From(ctx).Debug("approval", "call", call.ID, "resolution", resolved.Resolution, "allowed", resolved.Decision != messages.Deny)
	switch {
	case err != nil:
		return permission.Refuse(err.Error())
	case resolved.Resolution == messages.Unattended:
		return permission.Refuse(refusedByNobody)
	case resolved.Decision == messages.Deny:
		return permission.Refuse(refusedByUser)
	}
	return g.decide(ctx, call)
}

func (g guard) decide(ctx context.Context, call Call) permission.Verdict {
	now, err := g.authority(ctx)
	if err != nil {
		return permission.Refuse(err.Error())
	}
	if g.trusted {
		now.Rights = messages.Rights{Level: messages.PermissionFull}
	}
	verdict, err := g.env.Decide(ctx, call, permission.Authority{Rights: now.Rights, Grants: now.grants})
	if err != nil {
		return permission.Refuse(err.Error())
	}
	logging.From(ctx).Debug("permission", "call", call.ID, "tool", call.Name, "access", call.Access, "level", now.Rights.Level,
		"outcome", verdict.Outcome, "rule", verdict.Rule, "confined", verdict.Confined)
	return verdict
}

func (g guard) authority(ctx context.Context) (authority, error) {
	own, err := askAuthority(ctx, g.session)
	if err != nil || g.parent == nil {
		return own, err
	}
	parent, err := askAuthority(ctx, g.parent.session)
	own.Rights, own.Hops, own.grants = own.Rights.Lower(parent.Rights), max(own.Hops, parent.Hops), parent.grants
	return own, err
}

func askAuthority(ctx context.Context, session *ref[sessionMessage]) (authority, error) {
	return ask(ctx, session, func(r reply[authority]) sessionMessage { return getAuthority{r} })
}

func (g guard) askUser(ctx context.Context, request userRequest) (messages.RequestResolved, error) {
	user := g.session
	if g.parent != nil {
		user = g.parent.session
	}
	return ask(ctx, user, func(r reply[messages.RequestResolved]) sessionMessage {
		request.ctx, request.reply = ctx, r
		return &request
	})
}
