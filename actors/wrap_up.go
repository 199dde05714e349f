package actors

import (
	"context"
	"errors"
	"time"

	"github.com/zettcode/zettcode/internal/logging"
	"github.com/zettcode/zettcode/internal/turn"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins"
)

// wrapUp is what comes between a run's last reply and its end: the checkpoints catch up, and the stop hooks run.
type wrapUp struct {
	*runScope
	// working ends a little before the run: once changes to files are no longer the run's.
	working     context.Context
	stopWorking context.CancelFunc

	usedTools, begun, settledAfterCancel bool
}

// begin lets the checkpoints catch up and the hooks see the run's end, before the user has the files back.
// It reports whether the end has to wait for that.
func (w *wrapUp) begin(end turn.End, usage messages.Usage) bool {
	settle, stop := w.usedTools && w.Spec.UserTurn, w.stopHook()
	if w.begun || w.ctx.Err() != nil || !settle && stop == nil {
		return false
	}
	w.begun = true
	w.stopWorking()
	result := messages.Result{Text: end.Text, Output: end.Output, SessionID: w.conversation.info.ID, Stop: end.Stop, Usage: usage}
	described := w.describe()
	described.Messages = w.conversation.machine.Visible()
	w.steps.await(wrappedUp{end: end}, func(notify func(error)) stepOutput {
		if settle {
			notify(w.checkpoints.Settle(w.ctx))
		}
		if stop == nil {
			return wrappedUp{end: end}
		}
		said := objectionsIn(stop(plugins.WithRun(w.ctx, described), result))
		if said.halt == nil && end.Stop == messages.StopDone {
			notify(said.failure)
			return wrappedUp{end, said.block}
		}
		notify(errors.Join(said.halt, said.block, said.failure))
		return wrappedUp{end: end}
	})
	return true
}

// stopHook returns nil if the run has none. On a worker, a hook would look at the files here, not at those that changed.
func (w *wrapUp) stopHook() func(context.Context, messages.Result) error {
	switch {
	case w.Spec.UserTurn:
		return w.Hooks.Stop
	case w.parent != nil && w.env.Location().Worker == "":
		return w.Hooks.SubagentStop
	}
	return nil
}

// finish ends the run, unless a stop hook sends the model back to work.
func (w *wrapUp) finish(o wrappedUp) []turn.Effect {
	if o.objection == nil || w.ctx.Err() != nil {
		return []turn.Effect{o.end}
	}
	effects, again := w.conversation.machine.SendBack(w.options.Secrets.Clean(o.objection.Error()))
	if !again {
		return append(effects, o.end)
	}
	w.begun = false
	w.working, w.stopWorking = context.WithCancel(w.ctx)
	return effects
}

// settleAfterCancel gives the checkpoints a moment, so that the result of a cancelled run names its last changes too.
// If no caller waits for that result, as on the screen, a quick end matters more. It reports whether the end has to wait.
func (w *wrapUp) settleAfterCancel(end turn.End) bool {
	if w.ctx.Err() == nil || w.settledAfterCancel || !w.usedTools || !w.Spec.UserTurn || w.reader == nil {
		return false
	}
	w.settledAfterCancel = true
	report := w.steps.next()
	w.actor.goroutines.Go(func() {
		ctx, cancel := context.WithTimeout(w.actor.life, 3*time.Second)
		defer cancel()
		if err := logging.Recover(ctx, func() error { return w.checkpoints.Settle(ctx) }); err != nil && ctx.Err() == nil {
			report(streamed{messages.Notice{Text: err.Error()}})
		}
		report(wrappedUp{end: end})
	})
	return true
}
