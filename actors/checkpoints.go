package actors

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/zettcode/zettcode/internal/chans"
	"github.com/zettcode/zettcode/internal/checkpoint"
	"github.com/zettcode/zettcode/messages"
)

// recorder notes changes to files under one turn of one session. A subagent uses its parent's. Its zero value notes nothing.
type recorder struct {
	checkpoints *checkpoint.Manager
	session     string
	turn        int
}

// begin opens a checkpoint. A failure is reported and stops nothing.
func (r recorder) begin(ctx context.Context, scope checkpoint.Scope, publish func(messages.Event)) (end func()) {
	if r.checkpoints != nil {
		defer explainWait(publish).Stop()
		var err error
		if end, err = r.checkpoints.Begin(ctx, r.session, r.turn, scope); err != nil && ctx.Err() == nil {
			publish(messages.Notice{Text: fmt.Sprintf("A checkpoint failed, so undo may not cover this step: %v", err)})
		}
	}
	if end == nil {
		return func() {}
	}
	return end
}

// explainWait tells the user why nothing happens, unless it is stopped soon.
func explainWait(publish func(messages.Event)) *time.Timer {
	return time.AfterFunc(10*time.Second, func() {
		publish(messages.Notice{Text: "Waiting for a snapshot of the workspace, so that this step can be undone."})
	})
}

// cover keeps a checkpoint open for a command that outlives its call, until it is done or the run ends. Later changes may be the user's.
func (r recorder) cover(run context.Context, done <-chan struct{}, publish func(messages.Event)) {
	if chans.IsClosed(done) {
		return
	}
	end := r.begin(run, checkpoint.Scope{Commands: true, Until: run.Done()}, publish)
	go func() {
		defer end()
		select {
		case <-done:
		case <-run.Done():
		}
	}()
}

// sharedCheckpoint surrounds the calls of a batch that change something. Calls that
// overlap share one, and the wait for an approval lies outside any.
type sharedCheckpoint struct {
	begin func(context.Context) (end func())

	mu   sync.Mutex
	open int
	end  func()
}

func newSharedCheckpoint(r recorder, calls []*scheduledCall, publish func(messages.Event)) *sharedCheckpoint {
	scope := checkpointScope(mapEach(calls, func(c *scheduledCall) Call { return c.Call })...)
	return &sharedCheckpoint{begin: func(ctx context.Context) func() { return r.begin(ctx, scope, publish) }}
}

func checkpointScope(calls ...Call) (scope checkpoint.Scope) {
	for _, call := range calls {
		scope.Paths = append(scope.Paths, call.Access.Writes...)
		scope.Commands = scope.Commands || call.needs().Unbounded()
	}
	return scope
}

// enterCheckpoint gives a call one of its own if the batch's may not cover it: a hook has changed it, or it needs more files copied.
func (b *batch) enterCheckpoint(ctx context.Context, call Call, backup []string) (leave func()) {
	if call.review.Arguments != nil || len(backup) > 0 {
		scope := checkpointScope(call)
		scope.Paths = append(scope.Paths, backup...)
		return b.recorder.begin(ctx, scope, b.publish)
	}
	return b.checkpoint.enter(ctx)
}

func (c *sharedCheckpoint) enter(ctx context.Context) (leave func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open == 0 {
		c.end = c.begin(ctx)
	}
	c.open++
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.open--
		if c.open == 0 {
			c.end()
		}
	}
}
