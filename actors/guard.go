package actors

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/zettcode/zettcode/internal/bash"
	"github.com/zettcode/zettcode/internal/logging"
	"github.com/zettcode/zettcode/internal/permission"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/tools"
)

// guard gets a call its verdict: the session has the rights, the environment applies package permission, and the user may be asked.
type guard struct {
	options *Options
	env     ExecEnv
	session *ref[sessionMessage]
	// parent is set for a subagent, whose rights it limits and whose user it asks.
	parent *parentLink
	// agent describes to the user the subagent that the calls are for, if any.
	agent string
	// trusted marks the user's own command.
	trusted bool
	// report takes the denials to the run.
	report func(stepOutput)
}

// authority is a session with what it may do now.
type authority struct {
	messages.Sender
	grants messages.Grants
}

// authorize returns a verdict that denies the call, or whose demands are met. It asks the user only once the calls ahead have theirs.
func (g guard) authorize(ctx context.Context, call Call, env *tools.Env, ahead []chan struct{}) permission.Verdict {
	// The rights and the files may change during any wait, and a yes covers only what the user was told.
	for approved := ""; ; {
		decided := time.Now()
		verdict := g.decide(ctx, call)
		// A yes can settle the last of the reasons for good.
		if verdict.Outcome != permission.Ask || strings.HasPrefix(approved+" ", verdict.Reason+" ") {
			g.noteVerdict(ctx, call, verdict)
			return verdict
		}
		if len(ahead) > 0 {
			for _, authorized := range ahead {
				<-authorized
			}
			ahead = nil
			continue
		}
		if err := g.approve(ctx, call, env, verdict.Approval(call.Access), decided); err != nil {
			g.noteDenial(ctx, call, err.Error())
			return permission.Refuse(err.Error())
		}
		approved = verdict.Reason
	}
}

// noteVerdict reports a denial that comes from a check, and not from a failure to decide.
func (g guard) noteVerdict(ctx context.Context, call Call, verdict permission.Verdict) {
	if verdict.Outcome == permission.Deny && verdict.Check != "" {
		g.noteDenial(ctx, call, verdict.Reason)
	}
}

// noteDenial adds a call to the run's result, unless it only failed because of a cancel.
func (g guard) noteDenial(ctx context.Context, call Call, reason string) {
	if ctx.Err() != nil {
		return
	}
	var subject string
	if call.Err == nil { // No tool has read the arguments otherwise.
		subject = cmp.Or(call.Access.Command, strings.Join(call.Access.Hosts, ", "), call.Action.Subject)
	}
	hidden := g.options.Secrets
	g.report(callDenied{messages.Denial{CallID: call.ID, Tool: call.Resolved().Name, Subject: hidden.RedactWords(subject), Reason: hidden.Redact(reason), Agent: g.agent}})
}

// approve returns nil if the user says yes, or else what to tell the model.
func (g guard) approve(ctx context.Context, call Call, env *tools.Env, approval messages.Approval, decided time.Time) error {
	approval.ID, approval.CallID, approval.Tool, approval.Agent = newID(), call.ID, call.Name, g.agent
	if preview := call.prepared.Preview; preview != nil && g.env.Location().Worker == "" {
		approval.Diff = preview(ctx, env)
	}
	request := &userRequest{approval: &approval, decided: decided}
	defer func() { request.saved.Store(new(time.Now())) }()
	resolved, err := g.askUser(ctx, request)
	logging.From(ctx).Debug("approval", "call", call.ID, "resolution", resolved.Resolution, "allowed", resolved.Decision != messages.Deny)
	switch {
	case err != nil:
		return err
	case resolved.Decision == messages.Deny:
		return errors.New(g.options.Secrets.Clean(denial(approval, resolved)))
	case resolved.Decision == messages.AllowAlways:
		g.options.SaveRules(approval.Rules)
	}
	return nil
}

// denial tells the model why an approval was not given.
func denial(approval messages.Approval, resolved messages.RequestResolved) string {
	what := "This"
	if approval.Host != "" {
		what = "The connection to " + approval.Host
	}
	if resolved.Resolution == messages.Unattended {
		text := what + " needs approval, and nobody is there to give it. Go on without it, and tell the user."
		if len(approval.Rules) > 0 {
			text += " They can allow it with --allow " + strings.Join(mapEach(approval.Rules, bash.Quote), " --allow ") + "."
		}
		if approval.Repeatable {
			text += " With --permission safe, commands run unattended in a sandbox."
		}
		return text
	}
	if resolved.Resolution == messages.Withdrawn {
		return what + " did not go ahead: the question was withdrawn before the user answered. Another try will ask again."
	}
	if reason := strings.TrimSpace(resolved.Reason); reason != "" {
		return what + " did not go ahead: the user did not approve it, and says: " + reason
	}
	return what + " did not go ahead: the user did not approve it. Do not try it again or get round the refusal; adapt, or ask what they want."
}

// permit decides on more access for a call that is under way, such as to a host that its command wants to reach.
func (g guard) permit(ctx context.Context, call *messages.ToolCall, access messages.Access) error {
	if verdict := g.authorize(ctx, Call{ToolCall: call, Access: access}, nil, nil); verdict.Outcome == permission.Deny {
		return errors.New(verdict.Reason)
	}
	return nil
}

func (g guard) decide(ctx context.Context, call Call) permission.Verdict {
	now, err := g.authority(ctx)
	if err != nil {
		return permission.Refuse(err.Error())
	}
	authority := permission.Authority{Rights: now.Rights, Grants: now.grants, Rules: g.options.Rules()}
	if g.trusted {
		authority = permission.Authority{Rights: messages.Rights{Level: messages.PermissionFull}}
	}
	if call.review.Action == messages.RuleAllow {
		authority.Rules = authority.Rules.Allowing(call.Tool.Name, call.Access.Hosts)
	}
	if call.Access.Command != "" && g.env.Location().Dir == g.options.Dir {
		defer explainWait(func(event messages.Event) { g.report(streamed{event}) }).Stop()
	}
	verdict, err := g.env.Decide(ctx, call, authority)
	if err != nil {
		return permission.Refuse(err.Error())
	}
	if call.review.Action == messages.RuleAsk {
		verdict = verdict.Asking("A hook asks about it" + strings.TrimSuffix(": "+call.review.Reason, ": "))
	}
	logging.From(ctx).Debug("permission", "call", call.ID, "tool", call.Name, "access", call.Access, "level", now.Rights.Level,
		"outcome", verdict.Outcome, "check", verdict.Check, "confined", verdict.Confined)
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

func (g guard) askUser(ctx context.Context, request *userRequest) (messages.RequestResolved, error) {
	user := g.session
	if g.parent != nil {
		user = g.parent.session
	}
	return ask(ctx, user, func(r reply[messages.RequestResolved]) sessionMessage {
		request.ctx, request.reply = ctx, r
		return request
	})
}
