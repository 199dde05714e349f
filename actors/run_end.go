package actors

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zettcode/zettcode/internal/logging"
	"github.com/zettcode/zettcode/internal/turn"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
)

func (r *run) end(end turn.End) {
	if r.wrapUp.begin(end, r.usage) || r.wrapUp.settleAfterCancel(end) {
		return
	}
	if end.Stop != messages.StopDone || r.ctx.Err() != nil {
		if effects := r.conversation.machine.KeepMail(); effects != nil {
			r.apply(append(effects, end))
			return
		}
	}
	r.ended(end)
}

// finished returns the run's last event.
func (r *run) finished(end turn.End) messages.Finished {
	logging.From(r.ctx).Debug("run", "kind", r.Spec.Kind, "model", r.Model.Name(), "stop", end.Stop, "error", end.Err, "took", time.Since(r.began), "usage", r.usage)
	result := messages.Result{
		Text: cmp.Or(r.events.run.text.String(), end.Text), SessionID: r.conversation.info.ID, Stop: end.Stop, Usage: r.usage, Unread: r.unstored,
		Unverified: r.conversation.machine.Unverified(), Fallbacks: r.events.run.fallbacks, Denied: r.denied, Output: end.Output,
	}
	if r.Spec.UserTurn {
		result.FilesChanged = mapEach(r.checkpoints.Changed(result.SessionID, r.checkpointTurn()), r.options.Secrets.Redact)
	}
	switch end.Stop {
	case messages.StopDone:
		return messages.Finished{Result: result}
	case messages.StopCancelled:
		end.Err = context.Cause(r.ctx)
	}
	if text := fmt.Sprint(end.Err); r.options.Secrets.FoundIn(text) {
		end.Err = redactedError{end.Err, r.options.Secrets.Redact(text)}
	}
	failure, fromProvider := errors.AsType[*providers.Error](end.Err)
	return messages.Finished{Result: result, Err: &messages.RunError{Stop: end.Stop, Retryable: fromProvider && failure.Retryable(), Partial: result.Text, Err: end.Err}}
}

// redactedError is an error whose text held a secret, as that of a caller's own provider may.
type redactedError struct {
	cause error
	text  string
}

func (e redactedError) Error() string { return e.text }
func (e redactedError) Unwrap() error { return e.cause }
