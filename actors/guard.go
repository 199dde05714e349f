package actors

import (
	"context"
	"errors"

	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/tools"
)

// guard decides whether a call may run. The session holds the level and asks the user.
type guard struct {
	session *ref[sessionMessage]
	// byUser marks the user's own command, which needs nobody's approval.
	byUser bool
}

var (
	errDenyLevel = errors.New("Commands are switched off here (permission: deny). Go on with the file tools, and tell the user what they should run.")
	errDeclined  = errors.New("The user did not approve this, and it did not run. Do not try it again or get round the refusal; adapt, or ask what they want.")
	errNobody    = errors.New("This needs approval, and nobody is there to give it, so it did not run. Go on without it, and tell the user that --permission safe lets commands run unattended.")
)

// admit returns the reason, for the model, why a call must not run. It asks the user only once the calls ahead are cleared.
func (g guard) admit(ctx context.Context, call prepared, ahead []chan struct{}) error {
	if g.byUser || call.effect != tools.Runs {
		return nil
	}
	approval, err := g.judge(ctx, call)
	if approval == nil {
		return err
	}
	for _, cleared := range ahead {
		<-cleared
	}
	// The level may change during either wait.
	if approval, err = g.judge(ctx, call); approval == nil {
		return err
	}
	response, err := g.inquire(ctx, inquiry{approval: approval})
	switch {
	case err != nil:
		return err
	case response.nobody:
		return errNobody
	case response.decision == messages.Deny:
		return errDeclined
	}
	_, err = g.judge(ctx, call)
	return err
}

// judge returns the approval that a call needs, or the reason why it is refused, or neither.
func (g guard) judge(ctx context.Context, call prepared) (*messages.Approval, error) {
	level, err := ask(ctx, g.session, func(r reply[messages.Permission]) sessionMessage { return getPermission{r} })
	switch {
	case err != nil || level == messages.PermissionFull:
		return nil, err
	case level == messages.PermissionDeny:
		return nil, errDenyLevel
	}
	return &messages.Approval{
		CallID: call.ID, Tool: call.Name, Command: call.Command, Repeatable: true,
		Reason: "It runs with your rights, outside any sandbox.",
	}, nil
}

func (g guard) inquire(ctx context.Context, i inquiry) (response, error) {
	return ask(ctx, g.session, func(r reply[response]) sessionMessage {
		i.ctx, i.reply = ctx, r
		return &i
	})
}
