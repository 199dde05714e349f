package actors

import (
	"context"
	"sync"
	"time"

	"github.com/zettcode/zettcode/internal/chans"
	"github.com/zettcode/zettcode/internal/checkpoint"
	"github.com/zettcode/zettcode/internal/permission"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/tools"
)

// recorder notes changes to files under one turn of one session. A subagent uses its parent's. Its zero value notes nothing.
type recorder struct {
	checkpoints *checkpoint.Manager
	session     string
	turn        int
}

// begin opens a checkpoint. A failure is reported, and end is never nil.
func (r recorder) begin(ctx context.Context, scope checkpoint.Scope, publish func(messages.Event)) (end func(), failure string) {
	if r.checkpoints == nil {
		return func() {}, ""
	}
	defer explainWait(publish).Stop()
	end, err := r.checkpoints.Begin(ctx, r.session, r.turn, scope)
	switch {
	case ctx.Err() != nil:
	case err != nil:
		failure = err.Error()
		publish(messages.Notice{Text: "A checkpoint failed, so undo may not cover this step: " + failure})
	case scope.Commands && scope.Until == nil: // Begin does not repeat a failure that it has reported.
		failure = r.checkpoints.Uncovered(ctx)
	}
	return end, failure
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
	end, _ := r.begin(run, checkpoint.Scope{Commands: true, Until: run.Done()}, publish)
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
	begin func(context.Context) (end func(), failure string)

	mu      sync.Mutex
	open    int
	end     func()
	failure string
}

func newSharedCheckpoint(r recorder, calls []*scheduledCall, publish func(messages.Event)) *sharedCheckpoint {
	scope := checkpointScope(mapEach(calls, func(c *scheduledCall) Call { return c.Call })...)
	return &sharedCheckpoint{begin: func(ctx context.Context) (func(), string) { return r.begin(ctx, scope, publish) }}
}

func checkpointScope(calls ...Call) (scope checkpoint.Scope) {
	for _, call := range calls {
		scope.Paths = append(scope.Paths, call.Access.Writes...)
		scope.Commands = scope.Commands || call.needs().Unbounded()
	}
	return scope
}

// protect opens an allowed call's checkpoint. If that fails for a command that went unasked because it could be undone, the user is asked after all.
func (b *batch) protect(ctx context.Context, call Call, env *tools.Env, verdict permission.Verdict) (_ permission.Verdict, leave func()) {
	leave, call.checkpointFailure = b.enterCheckpoint(ctx, call, verdict.Backup)
	if call.checkpointFailure == "" || call.Access.Command == "" {
		return verdict, leave
	}
	if now := b.guard.decide(ctx, call); now.Outcome == permission.Allow || now.Reason == verdict.Reason {
		return verdict, leave
	}
	leave()
	verdict, leave = b.guard.authorize(ctx, call, env, nil), func() {}
	if verdict.Outcome != permission.Deny {
		leave, _ = b.enterCheckpoint(ctx, call, verdict.Backup)
	}
	return verdict, leave
}

// enterCheckpoint gives a call one of its own if the batch's may not cover it: a hook has changed it, or it needs more files copied.
func (b *batch) enterCheckpoint(ctx context.Context, call Call, backup []string) (leave func(), failure string) {
	if call.review.Arguments != nil || len(backup) > 0 {
		scope := checkpointScope(call)
		scope.Paths = append(scope.Paths, backup...)
		return b.recorder.begin(ctx, scope, b.publish)
	}
	return b.checkpoint.enter(ctx)
}

func (c *sharedCheckpoint) enter(ctx context.Context) (leave func(), failure string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open == 0 {
		c.end, c.failure = c.begin(ctx)
	}
	c.open++
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.open--
		if c.open == 0 {
			c.end()
		}
	}, c.failure
}
