package actors

import (
	"context"

	"github.com/zettcode/zettcode/messages"
)

// guard gets a call its verdict: the site judges, and the session holds the rights and asks the user.
type guard struct {
	site    ExecEnv
	session *ref[sessionMessage]
	// parent is set for a subagent, whose rights it limits and whose user it asks.
	parent *ref[sessionMessage]
	// agent describes the subagent to the user.
	agent string
	// byUser marks the user's own command, which needs nobody's approval.
	byUser bool
}

const (
	refusedByUser   = "The user did not approve this, and it did not run. Do not try it again or get round the refusal; adapt, or ask what they want."
	refusedByNobody = "This needs approval, and nobody is there to give it, so it did not run. Go on without it, and tell the user. " +
		"With --permission safe, commands run unattended in a sandbox."
)

// admit returns a verdict that is a refusal or has been met. It asks the user only once the calls ahead are cleared.
func (g guard) admit(ctx context.Context, call Call, ahead []chan struct{}) Verdict {
	verdict := g.judge(ctx, call)
	if verdict.Approval == nil {
		return verdict
	}
	for _, cleared := range ahead {
		<-cleared
	}
	// The rights may change during either wait.
	if verdict = g.judge(ctx, call); verdict.Approval == nil {
		return verdict
	}
	verdict.Approval.Agent = g.agent
	switch response, err := g.inquire(ctx, userRequest{approval: verdict.Approval}); {
	case err != nil:
		return Verdict{Refusal: err.Error()}
	case response.nobody:
		return Verdict{Refusal: refusedByNobody}
	case response.decision == messages.Deny:
		return Verdict{Refusal: refusedByUser}
	}
	return g.judge(ctx, call)
}

func (g guard) judge(ctx context.Context, call Call) (verdict Verdict) {
	self, err := g.sender(ctx)
	if g.byUser {
		self.Rights = messages.Rights{Level: messages.PermissionFull}
	}
	if err == nil {
		verdict, err = g.site.Judge(ctx, call, self.Rights)
	}
	if err != nil {
		return Verdict{Refusal: err.Error()}
	}
	return verdict
}

// sender returns the session with the rights that it has now.
func (g guard) sender(ctx context.Context) (messages.Sender, error) {
	self, err := askSender(ctx, g.session)
	if err != nil || g.parent == nil {
		return self, err
	}
	parent, err := askSender(ctx, g.parent)
	self.Rights, self.Hops = self.Rights.Lower(parent.Rights), max(self.Hops, parent.Hops)
	return self, err
}

func askSender(ctx context.Context, session *ref[sessionMessage]) (messages.Sender, error) {
	return ask(ctx, session, func(r reply[messages.Sender]) sessionMessage { return getSender{r} })
}

func (g guard) inquire(ctx context.Context, i userRequest) (response, error) {
	user := g.session
	if g.parent != nil {
		user = g.parent
	}
	return ask(ctx, user, func(r reply[response]) sessionMessage {
		i.ctx, i.reply = ctx, r
		return &i
	})
}
