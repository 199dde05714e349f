package actors

import (
	"context"
	"fmt"
	"time"

	"github.com/zettcode/zettcode/internal/turn"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/sandbox"
	"github.com/zettcode/zettcode/tools"
)

const (
	// mostRunning bounds the calls of one batch that run at once. Subagents have a bound of their own.
	mostRunning = 64
	// cancelGrace is how long cancelled calls have to return what they have.
	cancelGrace = 60 * time.Millisecond
)

// batch is the tool calls of one reply, and what they get from the run.
type batch struct {
	*services
	owner         owner
	setup         *Setup
	calls         []*messages.ToolCall
	originals     originalArguments
	toolbox       *Toolbox
	hooks         plugins.Hooks
	guard         guard
	seen          *tools.Seen
	subagentSlots chan struct{}
	recorder      recorder
	checkpoint    *sharedCheckpoint
	report        func(stepOutput)
}

func (b *batch) publish(event messages.Event) { b.report(streamed{event}) }

//sumtype:decl
type executorMessage interface{ toExecutor() }

type (
	callsPrepared struct{ calls []*scheduledCall }
	callReturned  struct {
		call   *scheduledCall
		result *messages.Message
	}
	batchCancelled struct{}
	graceOver      struct{}
)

func (callsPrepared) toExecutor()  {}
func (callReturned) toExecutor()   {}
func (batchCancelled) toExecutor() {}
func (graceOver) toExecutor()      {}

// executor owns one batch: which calls wait, run and have finished. However it ends, the session hears of it.
type executor struct {
	*self[executorMessage]
	*batch
	ctx     context.Context
	release func()

	scheduled []*scheduledCall
	running   int
	grace     *time.Timer
}

func spawnExecutor(ctx context.Context, above parent, b *batch) {
	spawn(above, role[executorMessage]{name: "tool executor", start: func(s *self[executorMessage]) behaviour[executorMessage] {
		ctx, cancel := context.WithCancel(ctx)
		unwatch := context.AfterFunc(ctx, func() { s.post(batchCancelled{}) })
		var scheduled []*scheduledCall
		s.work(func() error {
			calls := make([]Call, len(b.calls))
			for i, call := range b.calls {
				calls[i] = b.toolbox.Prepare(ctx, b.guard.env.Location().Dir, b.originals.restore(call))
				command := calls[i].Access.Command
				calls[i].owner, calls[i].onlyReads = b.owner, command != "" && sandbox.ReadOnly(command, b.home.Policy)
			}
			scheduled = schedule(calls)
			return nil
		}, func(error) executorMessage { return callsPrepared{scheduled} })
		return &executor{self: s, batch: b, ctx: ctx, release: func() { unwatch(); cancel() }}
	}})
}

func (e *executor) receive(message executorMessage) {
	switch m := message.(type) {
	case callsPrepared:
		e.scheduled, e.checkpoint = m.calls, newSharedCheckpoint(e.recorder, m.calls, e.publish)
		e.advance()
	case callReturned:
		m.call.state = finished
		e.running--
		e.report(toolAnswered{m.result})
		e.advance()
	case batchCancelled:
		e.grace = time.AfterFunc(cancelGrace, func() { e.post(graceOver{}) })
	case graceOver:
		e.quit()
	default:
		unknown(message)
	}
}

// advance starts every call that no longer has to wait, and quits when none is left.
func (e *executor) advance() {
	for i, call := range e.scheduled {
		hasRoom := e.running < mostRunning || call.Tool.Effect == tools.Delegates
		if e.ctx.Err() == nil && hasRoom && call.ready(e.scheduled[:i], e.setup.Sequential) {
			e.start(call, e.scheduled[:i])
		}
	}
	if e.running == 0 {
		e.quit()
	}
}

func (e *executor) start(call *scheduledCall, earlier []*scheduledCall) {
	call.state = running
	e.running++
	// Approvals are asked for in call order.
	var ahead []chan struct{}
	for _, other := range earlier {
		if other.state == running {
			ahead = append(ahead, other.authorized)
		}
	}
	var result *messages.Message
	e.work(func() error {
		result = e.execute(e.ctx, call, ahead)
		return nil
	}, func(err error) executorMessage {
		if err != nil {
			result = call.Failure(fmt.Sprintf("The tool crashed (%v). Whether it had any effect is unknown.", err))
		}
		return callReturned{call, result}
	})
}

func (e *executor) stop(cause error) {
	missing := messages.Unanswered
	if e.ctx.Err() == nil {
		missing = fmt.Sprintf("%s (%v)", missing, cause)
	}
	e.release()
	if e.grace != nil {
		e.grace.Stop()
	}
	for _, call := range e.scheduled {
		if call.state == waiting {
			e.report(toolAnswered{call.Failure(turn.NotRun)})
		}
	}
	e.report(batchEnded{missing})
}
