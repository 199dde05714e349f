package actors

import (
	"context"
	"time"

	"github.com/zettcode/zettcode/providers"
)

// modelOutcome is how a model call ended.
type modelOutcome struct {
	reply providers.Reply
	err   error
	// toolbox is what the request offered. It is nil for a summary.
	toolbox   *Toolbox
	originals originalArguments
}

//sumtype:decl
type providerMessage interface{ toProvider() }

type callEnded struct{ outcome modelOutcome }

func (callEnded) toProvider() {}

// modelCall is the provider actor. It owns one model call, and reports its
// outcome exactly once: promptly on a cancel, and as a failure if it crashes.
type modelCall struct {
	*self[providerMessage]
	outcome *modelOutcome
	report  func(modelOutcome)
	release func()
}

func spawnProvider(ctx context.Context, above parent, call func(context.Context) modelOutcome, report func(modelOutcome)) {
	spawn(above, role[providerMessage]{name: "provider", start: func(s *self[providerMessage]) behaviour[providerMessage] {
		ctx, cancel := context.WithCancel(ctx)
		// A cancelled call has a moment to say what it has used. The executor above a subagent waits longer.
		unwatch := context.AfterFunc(ctx, func() {
			time.AfterFunc(cancelGrace/2, func() { s.post(callEnded{modelOutcome{err: context.Cause(ctx)}}) })
		})
		var outcome modelOutcome
		s.work(func() error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			outcome = call(ctx)
			return outcome.err
		}, func(err error) providerMessage {
			outcome.err = err
			return callEnded{outcome}
		})
		return &modelCall{self: s, report: report, release: func() { unwatch(); cancel() }}
	}})
}

func (c *modelCall) receive(message providerMessage) {
	switch m := message.(type) {
	case callEnded:
		c.outcome = &m.outcome
		c.quit()
	default:
		unknown(message)
	}
}

func (c *modelCall) stop(cause error) {
	c.release()
	if c.outcome == nil {
		c.outcome = &modelOutcome{err: cause}
	}
	c.report(*c.outcome)
}
