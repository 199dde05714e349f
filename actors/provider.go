package actors

import (
	"context"
	"fmt"
	"time"

	"github.com/zettcode/zettcode/config"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/providers"
)

// Model is a model's settings and the provider that reaches it.
type Model struct {
	config.Model
	Provider providers.Provider
}

// call makes one request, with retries, and adds its time and cost to the usage.
func (m Model) call(ctx context.Context, request providers.Request, emit func(messages.Event)) (providers.Reply, error) {
	start := time.Now()
	reply, err := providers.Call(ctx, m.Provider, request, func(event messages.Event) {
		if retry, ok := event.(messages.Retrying); ok {
			start = time.Now().Add(retry.Wait)
		}
		emit(event)
	})
	if reply.Usage.TotalTokens() > 0 {
		reply.Usage.Duration, reply.Usage.Cost = max(time.Since(start), 0), m.Cost(reply.Usage)
	}
	return reply, err
}

//sumtype:decl
type providerMessage interface{ toProvider() }

type callEnded struct{ answer modelAnswered }

func (callEnded) toProvider() {}

// modelCall is the provider actor. It owns one model call, and reports its
// outcome exactly once: promptly on a cancel, and as a failure if it crashes.
type modelCall struct {
	*self[providerMessage]
	answer  *modelAnswered
	report  func(modelAnswered)
	release func()
}

func spawnProvider(ctx context.Context, above parent, call func(context.Context) modelAnswered, report func(modelAnswered)) {
	spawn(above, role[providerMessage]{name: "provider", start: func(s *self[providerMessage]) behaviour[providerMessage] {
		ctx, cancel := context.WithCancel(ctx)
		// A cancelled call has a moment to say what it has used. The executor above a subagent waits longer.
		unwatch := context.AfterFunc(ctx, func() {
			time.AfterFunc(cancelGrace/2, func() { s.post(callEnded{modelAnswered{err: context.Cause(ctx)}}) })
		})
		var answer modelAnswered
		s.work(func() error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			answer = call(ctx)
			return answer.err
		}, func(err error) providerMessage {
			answer.err = err
			return callEnded{answer}
		})
		return &modelCall{self: s, report: report, release: func() { unwatch(); cancel() }}
	}})
}

func (c *modelCall) receive(message providerMessage) {
	switch m := message.(type) {
	case callEnded:
		c.answer = &m.answer
		c.quit()
	default:
		panic(fmt.Sprintf("unknown message %T", message))
	}
}

func (c *modelCall) stop(cause error) {
	c.release()
	if c.answer == nil {
		c.answer = &modelAnswered{err: cause}
	}
	c.report(*c.answer)
}
