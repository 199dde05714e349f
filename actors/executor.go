package actors

import (
	"context"
	"fmt"
	"time"

	"github.com/zettcode/zettcode/actors/internal/turn"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/plugins"
	"github.com/zettcode/zettcode/tools"
)

const (
	// mostRunning bounds the calls of one batch that run at once. Subagents have a bound of their own.
	mostRunning = 64
	// cancelGrace is how long cancelled calls have to return what they have.
	cancelGrace = 60 * time.Millisecond
)

// batch is the work of one executor, and what its calls get from the session.
type batch struct {
	*shared
	session string
	setup   *Setup
	calls   []*messages.ToolCall
	toolbox *Toolbox
	hooks   plugins.Hooks
	guard   guard
	seen    *tools.Seen
	// subagentSlots has room for as many subagents as may run at once.
	subagentSlots chan struct{}
	recorder      recorder
	cover         *cover

	// These report to the session. Calls without a result get the text that ended is given.
	publish func(messages.Event)
	result  func(*messages.Message)
	ended   func(missing string)
}

//sumtype:decl
type executorMessage interface{ toExecutor() }

type (
	callsPrepared struct{ slots []*slot }
	callReturned  struct {
		slot   *slot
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
	slots   []*slot
	running int
	grace   *time.Timer
}

func spawnExecutor(ctx context.Context, above parent, batch *batch) {
	spawn(above, role[executorMessage]{name: "tool executor", start: func(s *self[executorMessage]) behaviour[executorMessage] {
		ctx, cancel := context.WithCancel(ctx)
		unwatch := context.AfterFunc(ctx, func() { s.post(batchCancelled{}) })
		var slots []*slot
		s.work(func() error {
			slots = prepareSlots(batch)
			return nil
		}, func(error) executorMessage { return callsPrepared{slots} })
		return &executor{self: s, batch: batch, ctx: ctx, release: func() { unwatch(); cancel() }}
	}})
}

func (e *executor) receive(message executorMessage) {
	switch m := message.(type) {
	case callsPrepared:
		e.slots, e.cover = m.slots, newCover(e.recorder, m.slots, e.publish)
		e.advance()
	case callReturned:
		m.slot.state = finished
		e.running--
		e.result(m.result)
		e.advance()
	case batchCancelled:
		e.grace = time.AfterFunc(cancelGrace, func() { e.post(graceOver{}) })
	case graceOver:
		e.quit()
	default:
		panic(fmt.Sprintf("unknown message %T", message))
	}
}

// advance starts every call that no longer has to wait, and quits when none is left.
func (e *executor) advance() {
	for i, slot := range e.slots {
		if e.ctx.Err() == nil && (e.running < mostRunning || slot.Effect == tools.Delegates) && slot.ready(e.slots[:i], e.setup.Sequential) {
			e.start(slot, e.slots[:i])
		}
	}
	if e.running == 0 {
		e.quit()
	}
}

func (e *executor) start(s *slot, earlier []*slot) {
	s.state = running
	e.running++
	// Approvals are asked for in call order.
	var ahead []chan struct{}
	for _, other := range earlier {
		if other.state == running {
			ahead = append(ahead, other.cleared)
		}
	}
	var result *messages.Message
	e.work(func() error {
		result = e.run(e.ctx, s, ahead)
		return nil
	}, func(err error) executorMessage {
		if err != nil {
			result = s.Failure(fmt.Sprintf("The tool crashed (%s). Whether it had any effect is unknown.", e.options.Secrets.Redact(err.Error())))
		}
		return callReturned{s, result}
	})
}

func (e *executor) stop(cause error) {
	cancelled := e.ctx.Err() != nil
	e.release()
	if e.grace != nil {
		e.grace.Stop()
	}
	for _, slot := range e.slots {
		if slot.state == waiting {
			e.result(slot.Failure(turn.NotRun))
		}
	}
	if cancelled {
		e.ended(messages.Unanswered)
	} else {
		e.ended(fmt.Sprintf("%s (%v)", messages.Unanswered, cause))
	}
}
