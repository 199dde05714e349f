package actors

import (
	"context"
	"fmt"
	"sync"

	"github.com/zettcode/zettcode/internal/checkpoint"
	"github.com/zettcode/zettcode/messages"
	"github.com/zettcode/zettcode/tools"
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

// cover puts a checkpoint around the calls of a batch that change something. Calls that
// overlap share a checkpoint, and the wait for an approval lies outside any.
type cover struct {
	begin func(context.Context) (end func())

	mu   sync.Mutex
	open int
	end  func()
}

func newCover(r recorder, slots []*slot, publish func(messages.Event)) *cover {
	var scope checkpoint.Scope
	for _, s := range slots {
		if s.Effect == tools.Writes {
			scope.Paths = append(scope.Paths, s.Path)
		} else if s.changes() {
			scope.Commands = true
		}
	}
	return &cover{begin: func(ctx context.Context) func() { return r.begin(ctx, scope, publish) }}
}

func (c *cover) enter(ctx context.Context) (leave func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open == 0 {
		c.end = c.begin(ctx)
	}
	c.open++
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.open--; c.open == 0 {
			c.end()
		}
	}
}
